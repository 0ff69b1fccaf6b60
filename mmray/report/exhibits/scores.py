"""The models' scores, with their intervals and comparisons."""

import numpy as np
import pandas as pd

from mmray.outcomes.metrics import BY_NAME
from mmray.report.colours import modality_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.exhibits.permutations import refit_histograms, signal_histograms
from mmray.report.style import INK, MUTED
from mmray.report.task import TaskView
from mmray.report.thinning import in_lots
from mmray.report.vega import (
    Spec,
    banded,
    coloured,
    guide,
    intervals,
    layers,
    names,
    number,
    tiles,
)
from mmray.report.wording import metric_title
from mmray.stats.significance import LEVEL

_LIMITS = ["ci_low", "ci_high"]


def _by_metric(task: TaskView, table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values("metric", key=lambda metric: metric != task.headline, kind="stable")
    return task.titled(table).assign(metric=table["metric"].map(metric_title))


@exhibit("performance", "Every model on every modality", needs=["summary", "samples"])
def heatmap(task: TaskView) -> Drawing | None:
    table = task["summary"].dropna(subset="mean")[["metric", "model", "modality", "mean", *_LIMITS]]
    if table.empty:
        return None
    table, lots = in_lots(task, table)
    # From chance to perfection, so that noise is pale in every metric.
    luck = table["metric"].map(task.outcome.by_luck(task.y))
    perfect = table["metric"].map(lambda metric: BY_NAME[metric].better > 0)
    skill = (table["mean"] - luck) / (perfect - luck)
    table = table.assign(text=table["mean"].map("{:z.3f}".format), skill=skill.clip(0, 1))
    colour = number("skill", domain=[0, 1], interpolate="rgb") | {"legend": None}
    spec = tiles(names("modality"), names("model"), colour, "text", "datum.skill > 0.62")
    caption = (
        "The mean score on test samples over the splits. The palest tile is chance and the darkest "
        "a perfect score. Small differences are often luck: see the intervals and the paired "
        "differences. Where the metric is an error, lower is better."
    )
    return Drawing(_by_metric(task, table), spec, caption, ["metric", *lots])


@exhibit("performance", "Scores with their intervals", needs=["summary"])
def score_intervals(task: TaskView) -> Drawing:
    table = task["summary"][["metric", "model", "modality", "mean", *_LIMITS, "sd"]]
    table, lots = in_lots(task, table.dropna(subset="mean"))
    caption = (
        "The dot is the mean test score, and the line its 95% interval for new subjects from the "
        "same population. The interval allows for the splits sharing their samples, so it is wider "
        "than the spread between splits suggests."
    )
    spec = _dots(task, number("mean", "Test score"), "model")
    return Drawing(_by_metric(task, table), spec, caption, ["metric", *lots])


def _dots(task: TaskView, x: Spec, y: str) -> Spec:
    at, size = banded(y, "modality", len(task.modalities))
    return layers(*intervals(x, **at, color=modality_colour(task)), **size)


@exhibit("performance", "Paired differences", needs=["comparisons"])
def differences(task: TaskView) -> Drawing:
    pairs = task.rows("comparisons", metric=task.headline)
    swapped = {f"{key}_{a}": f"{key}_{b}" for key in ("modality", "model") for a, b in ("ab", "ba")}
    mirror = pairs.rename(columns=swapped).assign(
        difference=-pairs["difference"], ci_low=-pairs["ci_high"], ci_high=-pairs["ci_low"]
    )
    both = pd.concat([pairs, mirror], ignore_index=True).sort_values("difference", ascending=False)
    both = task.best_first(both.rename(columns={"modality_b": "modality", "model_b": "model"}))
    table = both[["modality", "model", "difference", *_LIMITS, "p_value", "q_value"]].assign(
        metric=metric_title(task.headline),
        other=both["model_a"] + ", " + both["modality_a"],
        verdict=np.where(both["q_value"] <= LEVEL, "differs (q ≤ 0.05)", "not clearly different"),
    )
    colour = coloured("verdict", {"differs (q ≤ 0.05)": INK, "not clearly different": MUTED})
    x = number("difference", f"Its {task.outcome.title} minus that of the chosen model")
    spec = layers(guide(x=0), *intervals(x, names("other"), color=colour), width=420)
    caption = (
        "Other models on the same data, and the same model on other data, against the chosen one "
        "on the same splits, with 95% intervals. Left of the dashed line is worse. A dark mark "
        "differs even after allowing for the number of comparisons; a pale one may still differ "
        "by as much as its interval spans."
    )
    return Drawing(table, spec, caption, ["modality", "model"])


@exhibit("performance", "What each block adds to the clinical data", needs=["added_value"])
def added_value(task: TaskView) -> Drawing:
    table = task.titled(task["added_value"])
    caption = (
        "p tests whether the block goes with the outcome among subjects with the same "
        f"clinical data. The gain is in test {task.outcome.title}, with the block against without."
    )
    return Drawing(
        table[["block", "p_value", "q_value", "model", f"{task.headline}_gain", *_LIMITS]],
        None,
        caption,
    )


@exhibit("performance", "Each class against the rest", needs=["class_summary"])
def class_scores(task: TaskView) -> Drawing | None:
    if task.case:
        return None
    table = task["class_summary"][["metric", "model", "modality", "class", "mean", *_LIMITS]]
    caption = (
        "Test scores with 95% intervals. A mean over classes can hide one that is never found."
    )
    table = _by_metric(task, task.best_first(table, ["model"]))
    return Drawing(
        table, _dots(task, number("mean", "Test score"), "class"), caption, ["model", "metric"]
    )


@exhibit("performance", "Performance in subgroups", needs=["subgroups"])
def subgroups(task: TaskView) -> Drawing:
    table = task.best_first(task["subgroups"], ["model"])
    table["subgroup"] = (
        table["variable"] + ": " + table["level"] + table["samples"].map(" (n = {:,})".format)
    )
    caption = (
        f"The test {task.outcome.title} within each subgroup, with 95% intervals, of models that "
        "were trained on everyone. Subgroups are small, so look for intervals that do not overlap. "
        "One in which all have the same outcome has no score."
    )
    spec = _dots(task, number(task.headline, f"Test {task.outcome.title}"), "subgroup")
    return Drawing(table, spec, caption, ["model"])


@exhibit("performance", "Against permuted outcomes", needs=["permutation", "permutation_null"])
def permutations(task: TaskView) -> Drawing | None:
    tests = task.rows("permutation", metric=task.headline)
    return refit_histograms(task, tests) or signal_histograms(task, tests)
