"""The question which of a sweep's configurations is best."""

import pandas as pd

from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.report.wording import decimal, estimate, metric_title

_QUESTION = "Which settings work best?"


def best_settings(task: TaskView) -> Answer:
    winner = task["sweep_winner"].iloc[0]
    honest = estimate(winner["honest"], winner["ci_low"], winner["ci_high"])
    how = "corrected for having been picked"
    if winner["method"] == "held_out":
        how = f"on {winner['held_out']} samples that the sweep never used"
    detail = (
        f"the best of {len(task['leaderboard']):,} configurations "
        f"({task['sweep_work']['fits'].sum():,} fitted models). {metric_title(winner['metric'])} "
        f"to report: {honest}, {how}. On the leaderboard it has {decimal(winner['observed'])}, "
        "which picking the best can inflate."
    )
    if _within_chance(task, winner):
        detail = f"With {winner['settings']}, the model is {detail}"
        return Answer(_QUESTION, "None is shown to beat chance.", detail, "caution")
    return Answer(_QUESTION, f"{winner['settings']}.", f"That is {detail}", see=["sweep_ranking"])


def _within_chance(task: TaskView, winner: pd.Series) -> bool:
    """Return whether the honest interval reaches the score of a model that knows nothing."""
    outcome, metric = task.outcome, winner["metric"]
    luck = outcome.by_luck(task.y).get(metric, float("nan"))
    if outcome.better[outcome.metrics.index(metric)] > 0:
        return bool(winner["ci_low"] <= luck)
    return bool(winner["ci_high"] >= luck)
