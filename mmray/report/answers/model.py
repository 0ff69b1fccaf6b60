"""The question which model to use."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mmray.common.names import counted
from mmray.outcomes.metrics import BY_NAME
from mmray.report.answers.answer import Answer, named
from mmray.report.saved import saved_scores
from mmray.report.task import TaskView
from mmray.report.wording import decimal, joined
from mmray.stats.significance import LEVEL

_QUESTION = "Which model should I use?"


def best_model(task: TaskView, found: bool) -> Answer:
    if task.no_claim:
        why = "Their scores may owe nothing to biology, so none is saved."
        return Answer(_QUESTION, "None.", why)
    if not found:
        return Answer(
            _QUESTION, "None.", "None is shown to beat chance, so their order says little."
        )
    if not task["best_model"].get("useful_calls", pd.Series([True])).all():
        detail = (
            f"{named(task, **task.best)} ranks the samples, but no model makes useful calls. "
            f"{_scores(task, **task.best)}"
        )
        return Answer(_QUESTION, "None.", detail, "caution", ["score_intervals"])
    detail = " ".join([_scores(task, **task.best), *_saved(task), *_others(task)])
    see = ["score_intervals", "panel_curve"]
    return Answer(_QUESTION, f"{named(task, **task.best)}.", detail, "yes", see)


def _scores(task: TaskView, modality: str, model: str) -> str:
    means = task.rows("summary", modality=modality, model=model).set_index("metric")["mean"]
    is_classes = task.outcome.kind == "classes"
    beside = ["sensitivity", "specificity"] if is_classes else [task.outcome.error]
    scores = [f"its {BY_NAME[name].title} {decimal(means[name])}" for name in beside]
    headline = f"Its {task.outcome.title} is {decimal(means[task.headline])}"
    return joined([headline, *scores]) + f", with {task.case!r} as the case" * bool(task.case) + "."


def _others(task: TaskView) -> Iterator[str]:
    modality, model = task.best["modality"], task.best["model"]
    rivals = _rivals(task)
    level = [rival for rival, row in rivals.items() if not row.p_value <= LEVEL]
    level.sort(key=lambda rival: rival[1] not in task.study["models"])
    if models := [task.title(other) for data, other in level if data == modality]:
        yield f"About as good in {task.outcome.title} on {modality} data: {joined(models, 6)}."
    if modalities := [data for data, _ in level if data != modality]:
        yield f"{task.title(model)} is not clearly worse on {joined(modalities)} data."
    leads = (
        row.difference * (1 if rival == (row.modality_b, row.model_b) else -1)
        for rival, row in rivals.items()
    )
    if rivals and min(leads) > 0 and all(row.q_value <= LEVEL for row in rivals.values()):
        yield "It beats every model and modality that it was compared with."


def _saved(task: TaskView) -> Iterator[str]:
    for final in task["final_model"].itertuples():
        asked = task.study["final"] or {}
        is_panel = "panel_members" in task or asked.get("panel")
        if is_panel:
            members = task["panel_members"].get("feature", [])
            listing = f" ({joined(members)})" if len(members) else ""
            size = counted(final.features, "feature")
            yield f"As the study asks, a panel of {size}{listing} is saved instead."
        elif {"modality": final.modality, "model": final.model} == task.best:
            yield "It is saved for new samples."
            if not (asked.get("sensitivity") or asked.get("specificity")):
                continue
        else:
            yield f"As the study asks, {named(task, final.modality, final.model)} is saved instead."
        if hasattr(final, task.headline):  # A run of format 1 has no such figures.
            yield saved_scores(task)
        if is_panel:
            return
    if len(panel := task.rows("panels", modality=task.best["modality"], smallest=True)):
        size, score = panel[["features", task.headline]].iloc[0]
        yield f"A panel of {counted(int(size), 'feature')} reaches {decimal(score)}."


def _rivals(task: TaskView) -> dict[tuple[str, str], Any]:
    """Return each comparison with the recommended modality and model, by the other one."""
    best, rivals = (task.best["modality"], task.best["model"]), {}
    for row in task.rows("comparisons", metric=task.headline).itertuples():
        a, b = (row.modality_a, row.model_a), (row.modality_b, row.model_b)
        if best in (a, b):
            rivals[b if a == best else a] = row
    return rivals
