"""Figures of the classes' test predictions: ROC, confusion, calibration and decision curves."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report import curves
from mmray.report.colours import modality_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import GREY
from mmray.report.task import TaskView
from mmray.report.vega import (
    Spec,
    guide,
    layers,
    mark,
    names,
    number,
    roc_axes,
    share,
    square,
    tiles,
)

_MOST_MODELS = 12
_NONE, _SEVERAL = "(none)", "(several)"
Columns = dict[str, Array]


def _series(task: TaskView) -> Iterator[tuple[dict[str, str], Array, Array, Array]]:
    """For each model, modality and class: the truth, the probability and which fit gave it."""
    means = (
        task["scores"].groupby(["model", "modality"])[task.headline].mean().groupby("model").max()
    )
    table = task["predictions"]
    table = table[table["model"].isin(means.nlargest(_MOST_MODELS).index)]
    fits = table.groupby(["split", "seed"]).ngroup().to_numpy()
    series = table.groupby(["model", "modality"], sort=False).indices
    for name in [task.case] if task.case else task.classes:
        is_case, probability = (table["label"] == name).to_numpy(), table[f"p_{name}"].to_numpy()
        for (model, modality), rows in series.items():
            if 0 < is_case[rows].sum() < len(rows):
                about = {"model": model, "class": name, "modality": modality}
                yield about, is_case[rows], probability[rows], fits[rows]


def _table(task: TaskView, curve: Callable[[Array, Array, Array], Columns]) -> pd.DataFrame:
    parts = [pd.DataFrame(about | curve(*arrays)) for about, *arrays in _series(task)]
    return task.best_first(pd.concat(parts), ["model"]) if parts else pd.DataFrame()


def _drawing(task: TaskView, table: pd.DataFrame, spec: Spec, caption: str) -> Drawing:
    if task["predictions"]["model"].nunique() > _MOST_MODELS:
        caption += f" The {_MOST_MODELS} best models are offered."
    if task.case:
        return Drawing(table, spec, f"{caption} Cases are the class {task.case}.", ["model"])
    return Drawing(table, spec, f"{caption} A case is the chosen class.", ["model", "class"])


@exhibit("performance", "ROC curves", needs=["predictions"], kinds=["classes"])
def roc(task: TaskView) -> Drawing:
    def curve(*arrays: Array) -> Columns:
        found = np.append(0, curves.averaged(curves.roc, *arrays))
        return {"false_positive_rate": np.append(0, curves.GRID), "sensitivity": found}

    line = mark("line", **roc_axes(), color=modality_colour(task))
    caption = (
        "The share of cases found against the share of others wrongly called, as the cut-off "
        "moves, averaged over the splits. The top left corner is perfect and the diagonal chance."
    )
    return _drawing(task, _table(task, curve), square(line), caption)


@exhibit("performance", "Precision and recall", needs=["predictions"], kinds=["classes"])
def precision_recall(task: TaskView) -> Drawing:
    def curve(truth: Array, p: Array, fits: Array) -> Columns:
        found = curves.averaged(curves.precision, truth, p, fits)
        return {"recall": curves.GRID, "precision": found, "chance": np.asarray(truth.mean())}

    y = share("precision", "Precision")
    luck = mark(
        "rule",
        {"color": GREY, "strokeDash": [4, 3]},
        y=y | {"field": "chance", "aggregate": "mean"},
    )
    line = mark("line", x=share("recall", "Recall (sensitivity)"), y=y, color=modality_colour(task))
    caption = (
        "The share of calls that are right against the share of cases found, averaged over the "
        "splits. The dashed line is chance: the cohort's share of cases. Where cases are rarer "
        "than in this cohort, precision is lower."
    )
    return _drawing(task, _table(task, curve), layers(luck, line, width=300, height=300), caption)


@exhibit("performance", "Confusion matrix", needs=["predictions"], kinds=["classes"])
def confusion(task: TaskView) -> Drawing:
    table, keys = task["predictions"], ["modality", "model", "label"]
    predicted = table["predicted"].where(table["predicted"].isin([*task.classes, _NONE]), _SEVERAL)
    called = [*task.classes, _NONE, _SEVERAL]
    counts = table.groupby([*keys, predicted]).size().unstack(fill_value=0)
    table = counts.reindex(columns=called, fill_value=0).stack().reset_index(name="predictions")
    made = table.groupby(["modality", "model", "predicted"])["predictions"].transform("sum") > 0
    table = table[made | table["predicted"].isin(task.classes)]
    table["share"] = table["predictions"] / table.groupby(keys)["predictions"].transform("sum")
    table["text"] = table["share"].map("{:.0%}".format)
    table = table.sort_values("label", key=lambda label: label.map(called.index), kind="stable")
    colour = number("share", domain=[0, 1], interpolate="rgb") | {"legend": None}
    x, y = names("predicted", "Predicted"), names("label", "True class")
    spec = tiles(x, y, colour, "text", "datum.share > 0.62") | {"height": {"step": 44}}
    caption = (
        "How each true class was called, over all test predictions. Each row sums to 100%, and "
        "the diagonal is right. A sample counts once for every split that tests it."
    )
    return Drawing(task.best_first(table), spec, caption, ["modality", "model"])


@exhibit("performance", "Calibration", needs=["predictions"], kinds=["classes"])
def calibration(task: TaskView) -> Drawing:
    bins = int(np.clip(task["predictions"]["id"].nunique() // 20, 4, 10))

    def curve(truth: Array, p: Array, fits: Array) -> Columns:
        found = curves.calibration(truth, p, bins)
        return dict(zip(["predicted", "observed", "predictions"], found, strict=True))

    x, y = share("predicted", "Predicted probability"), share("observed", "Share that are cases")
    line = mark("line", {"point": True}, x=x, y=y, color=modality_colour(task))
    caption = (
        f"Test predictions in up to {bins} groups of about equal size. On the diagonal a "
        "probability means what it says, in a population with this cohort's share of cases. A "
        "flatter curve is overconfident, and a steeper one too timid."
    )
    return _drawing(task, _table(task, curve), square(line), caption)


@exhibit("performance", "Decision curves", needs=["predictions"], kinds=["classes"])
def decision_curves(task: TaskView) -> Drawing:
    stated = task.study.get("prevalence") if task.case else None

    def curve(truth: Array, p: Array, fits: Array) -> Columns:
        cases, cuts = stated or truth.mean(), curves.THRESHOLDS
        return {
            "threshold": cuts,
            "net_benefit": curves.net_benefit(truth, p, cases),
            "treat_all": cases - (1 - cases) * cuts / (1 - cuts),
        }

    table = _table(task, curve)
    top = table["treat_all"].max() if len(table) else 1
    x = share("threshold", "Risk at which one would act")
    y = number("net_benefit", "Net benefit", domain=[-0.15 * top, 1.08 * top], nice=False)
    everyone = y | {"field": "treat_all", "aggregate": "mean"}
    spec = layers(
        guide(y=0),
        mark("line", {"clip": True, "color": GREY, "strokeWidth": 1.2}, x=x, y=everyone),
        mark("line", {"clip": True}, x=x, y=y, color=modality_colour(task)),
        width=420,
    )
    prevalence = f"the stated prevalence of {100 * stated:.3g}%" if stated else None
    caption = (
        "True positives per person, less false positives weighted by the odds of the threshold, at "
        f"{prevalence or 'the share of cases in this cohort, as no prevalence was stated'}. A "
        "model is of use where it lies above both acting on everyone (grey) and on no one (dashed)."
    )
    return _drawing(task, table, spec, caption)


@exhibit("performance", "What a call means", needs=["predictive_values"])
def predictive_values(task: TaskView) -> Drawing:
    table = task.best_first(task["predictive_values"])
    table["measure"] = table["measure"].str.upper()
    caption = (
        "At the stated prevalence, PPV is the chance that someone called a case is one, and NPV "
        "the chance that someone cleared is not."
    )
    return Drawing(table, None, caption, ["model"])
