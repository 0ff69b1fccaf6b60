"""A sweep's leaderboard, and what each parameter did."""

import pandas as pd

from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import ACCENT, WARM
from mmray.report.task import TaskView
from mmray.report.vega import coloured, layers, mark, names, number, only
from mmray.report.wording import metric_title

_SHOWN = 500
_MOST_LEVELS = 8


@exhibit("sweep", "The winner among the configurations", needs=["sweep_winner"])
def sweep_ranking(task: TaskView) -> Drawing:
    winner = task["sweep_winner"].iloc[0]
    board = task["leaderboard"].query("status == 'ok'").rename(columns={winner["metric"]: "score"})
    scores = board.iloc[:: 1 + len(board) // _SHOWN][["rank", "settings", "score"]]
    honest = task["sweep_winner"][["settings", "ci_low", "ci_high"]]
    honest = honest.assign(part="winner's honest score", rank=0, score=winner["honest"])
    x = number("rank", "Rank", padding=12, nice=False) | {"axis": {"tickMinStep": 1}}
    y = number("score", _metric(task))
    colour = coloured("part", {"leaderboard score": ACCENT, "winner's honest score": WARM})
    ends = {"y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}}
    return Drawing(
        pd.concat([honest, scores.assign(part="leaderboard score")]).assign(metric=_metric(task)),
        layers(
            only("datum.rank == 0", mark("rule", {"color": WARM, "strokeWidth": 1.6}, x=x, **ends)),
            mark("point", {"tooltip": {"content": "data"}}, x=x, y=y, color=colour),
        ),
        "Each configuration's mean score, best first, after the winner's honest score with its "
        "95% interval. Where the interval is longer than the gaps between configurations, their "
        "order is largely luck.",
    )


@exhibit("sweep", "Leaderboard", needs=["leaderboard"])
def leaderboard(task: TaskView) -> Drawing:
    shown = [task["sweep_winner"]["metric"].iloc[0], task.headline, "balanced_accuracy"]
    metrics = [metric for metric in dict.fromkeys(shown) if metric in task.outcome.metrics]
    return Drawing(
        task["leaderboard"][["rank", "settings", "status", "splits", *metrics]].head(_SHOWN),
        None,
        f"Mean scores on the test rows of the splits, for up to {_SHOWN} configurations. A pruned "
        "one was ended after a few splits, so its scores do not compare with the finished ones'.",
    )


@exhibit("sweep", "What each parameter did", needs=["sweep_values"])
def sweep_parameters(task: TaskView) -> Drawing:
    values = task["sweep_values"].dropna(subset="score")
    table = pd.concat(_levels(rows) for _, rows in values.groupby("parameter", sort=False))
    table["setting"] = table["parameter"] + ": " + table["value"]
    x, y = number("mean", _metric(task)), names("setting")
    span = mark("rule", {"color": ACCENT}, x=x | {"field": "lowest"}, x2={"field": "highest"}, y=y)
    dot = mark("point", {"tooltip": {"content": "data"}}, x=x, y=y)
    return Drawing(
        table.assign(metric=_metric(task)),
        layers(span, dot, width=400),
        "The mean and the range of the scores of the configurations with each value, on the splits "
        "that all of them ran. A parameter matters where its dots lie far apart. In a sweep that "
        "adapts, good values are tried together, which widens the gaps.",
    )


@exhibit("sweep", "Models fitted", needs=["sweep_work"])
def sweep_work(task: TaskView) -> Drawing:
    return Drawing(
        task["sweep_work"],
        None,
        "A cell is one model on one split, with its searches and out-of-fold fits. A member that "
        "several configurations share is fitted, and counted, once.",
    )


def _metric(task: TaskView) -> str:
    return metric_title(task["sweep_winner"]["metric"].iloc[0])


def _levels(rows: pd.DataFrame) -> pd.DataFrame:
    """Scores by value. Numbers go in order, and many different ones into five ranges."""
    text = rows["value"].astype(str)
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.notna().all():
        text = text[numbers.sort_values().index]
        if numbers.nunique() > _MOST_LEVELS:
            ranges = numbers.groupby(pd.qcut(numbers, 5, labels=False, duplicates="drop"))
            text = ranges.transform(lambda v: f"{v.min():g} to {v.max():g}")[text.index]
    scores = rows["score"][text.index].groupby(text.rename("value"), sort=False)
    table = scores.agg(mean="mean", lowest="min", highest="max", configurations="size")
    return table.reset_index().assign(parameter=rows["parameter"].iloc[0])
