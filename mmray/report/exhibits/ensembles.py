"""Voting, stacking and the genetic search."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mmray.report.colours import class_colour, modality_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import ACCENT, GREY, INK, WARM
from mmray.report.task import SERIES, TaskView
from mmray.report.vega import (
    coloured,
    intervals,
    layers,
    mark,
    names,
    number,
    only,
    panels,
)

_TOP = 20


@exhibit("ensembles", "The ensembles side by side", needs=["summary"])
def ensemble_conditions(task: TaskView) -> Drawing | None:
    kinds = [name for name in ("vote_rule", "stack_members") if name in task]
    models = {model for name in kinds for model in task[name]["model"]}
    table = task["summary"].query("model in @models and metric in ['auc', 'balanced_accuracy']")
    if len(models) < 2:
        return None
    colour = modality_colour(task)
    dots = intervals(number("mean"), names("model"), yOffset=names("modality"), color=colour)
    return Drawing(
        task.titled(table),
        layers(*dots, height={"step": 20}),
        "Each ensemble's mean score on test rows, with its 95% interval. The ensembles differ "
        "only in their searches or in SMOTE, and share their splits; the table of paired "
        "differences says whether a gap is real.",
        choose=["metric"],
    )


@exhibit("ensembles", "Members and the gate", needs=["vote_members"])
def vote_gate(task: TaskView) -> Drawing:
    table = task["vote_members"].merge(task["vote_rule"], on=[*SERIES, "split", "seed"])
    table["member"] = table["member"].map(_plain_titles(task))
    table["verdict"] = np.where(table["passed"], "votes", "kept out")
    x = number("balanced_accuracy", "Out-of-fold balanced accuracy")
    verdicts = coloured("verdict", {"votes": ACCENT, "kept out": WARM})
    gate = x | {"field": "gate", "aggregate": "mean"}
    return Drawing(
        task.titled(table.drop(columns=["passed", "voters", "cut_off"])),
        layers(
            mark("rule", {"color": GREY, "strokeDash": [4, 3], "tooltip": None}, x=gate),
            mark("point", {"opacity": 0.65}, x=x, y=names("member"), color=verdicts),
        ),
        "One dot per member and split. The accuracy comes from training rows that the member and "
        "its searches did not see. A member votes if it reaches the dashed gate, and its accuracy "
        "is then the weight of its vote.",
        choose=SERIES,
    )


@exhibit("ensembles", "Vote scores by class", needs=["vote_scores"])
def vote_violins(task: TaskView) -> Drawing | None:
    if task.case is None:
        return None
    parts = []
    labelled = task["vote_scores"].merge(task["samples"][["id", "label"]])
    for (modality, model), scores in labelled.groupby(SERIES, sort=False):
        cut_offs = task.rows("vote_rule", modality=modality, model=model)["cut_off"].dropna()
        own = [pd.DataFrame({"part": "cut-off", "score": cut_offs})]
        reach = 1.15 * scores["score"].abs().max() or 1.0
        for place, label in enumerate(task.classes):
            values = scores.loc[scores["label"] == label, "score"].to_numpy()
            grid = np.linspace(-reach, reach, 61)
            density = np.exp(-(((grid[:, None] - values) / (0.08 * reach)) ** 2) / 2).sum(axis=1)
            half = 0.45 * density / (density.max() or 1)
            outline = {"score": grid, "low": place - half, "high": place + half}
            own.append(pd.DataFrame({"part": "density", "label": label} | outline))
        parts.append(pd.concat(own).assign(modality=modality, model=model))
    x = number("score", "Vote score (above 0: more votes for the case class)")
    y = number("low", domain=[-0.5, 1.5], nice=False) | {"axis": None}
    style = {"opacity": 0.85, "tooltip": None, "orient": "vertical", "interpolate": "monotone"}
    violin = mark("area", style, x=x, y=y, y2={"field": "high"}, color=class_colour(task))
    cut = mark("rule", {"color": INK, "strokeDash": [4, 3]}, x=x)
    return Drawing(
        task.titled(pd.concat(parts, ignore_index=True)),
        layers(only("datum.part == 'density'", violin), only("datum.part == 'cut-off'", cut)),
        "The scores of test samples over all splits; a violin is widest where most of a class "
        "lies. Each dashed line is one split's cut-off, chosen on its training rows. Samples to "
        "the right of it are called cases.",
        choose=SERIES,
    )


@exhibit("ensembles", "Candidates for the stack", needs=["stack_members"])
def stack_candidates(task: TaskView) -> Drawing:
    table = task["stack_members"].copy()
    table["member"] = table["member"].map(_plain_titles(task))
    table["verdict"] = np.where(table["chosen"], "stacked", "left out")
    mean = table.groupby([*SERIES, "member"])[task.headline].transform("mean")
    order = np.lexsort((-mean, table.groupby(SERIES, sort=False).ngroup()))
    verdicts = coloured("verdict", {"stacked": ACCENT, "left out": GREY})
    x = number(task.headline, "Out-of-fold AUC")
    return Drawing(
        task.titled(table.iloc[order].drop(columns="chosen")),
        mark("point", {"opacity": 0.7}, x=x, y=names("member"), color=verdicts),
        "One dot per candidate and split, scored on training rows that the candidate and its "
        "feature ranking did not see. The best few of each split feed the meta-model.",
        choose=SERIES,
    )


@exhibit("ensembles", "Features across the members", needs=["member_features"])
def features_across_members(task: TaskView) -> Drawing:
    table = task["member_features"].query(f"rank <= {_TOP}")
    x, y = number("share", "Mean share of a member's importance", zero=True), names("feature")
    label = mark("text", {"align": "left", "dx": 4}, x=x, y=y, text={"field": "members"})
    return Drawing(
        task.titled(table),
        layers(mark("bar", x=x, y=y), label),
        "The features that the members lean on most. The number counts the members that have the "
        "feature among their own top ones. This is a ranking, not a test: some feature comes "
        "first even in noise.",
        choose=SERIES,
    )


@exhibit("ensembles", "Progress of the genetic search", needs=["generations"])
def genetic_progress(task: TaskView) -> Drawing:
    # Conditions that differ only in the later search share this one, so it is drawn once.
    rows = task["generations"].assign(model=task["generations"]["model"].map(_plain_titles(task)))
    means = rows.groupby([*SERIES, "evaluations"], sort=False)[["best", "mean"]].mean()
    curves = means.rename(columns={"best": "best so far", "mean": "generation's mean"})
    table = curves.reset_index().melt([*SERIES, "evaluations"], None, "curve", "score")
    colour = coloured("curve", {"best so far": ACCENT, "generation's mean": GREY})
    x, y = number("evaluations", "Subsets scored", zero=True), number("score", "Fitness")
    return Drawing(
        table,
        panels(
            mark("line", {"point": True}, x=x, y=y, color=colour), "model", width=190, height=110
        ),
        "The fitness of feature subsets as the search goes on, averaged over splits. A curve that "
        "still climbs may gain from a larger budget. Fitness is the search's own score, and rises "
        "even on noise, so it is no estimate of performance.",
        choose=["modality"],
    )


def _plain_titles(task: TaskView) -> Callable[[str], str]:
    """Members' titles without the note of the condition, which their ensemble's title gives."""
    suffixes = {recipe["member_suffix"] for recipe in task.study["recipes"].values()}
    titles = task.titles.items()
    plain = {name + suffix: title for suffix in sorted(suffixes) for name, title in titles}
    return lambda member: plain.get(member, member)
