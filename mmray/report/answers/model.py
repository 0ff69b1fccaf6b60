"""The question which model to use."""

from typing import Any

from mmray.common.names import counted
from mmray.report.answers.answer import Answer, named
from mmray.report.task import TaskView
from mmray.report.wording import decimal, joined
from mmray.stats.significance import LEVEL


def best_model(task: TaskView, found: bool) -> Answer:
    question = "Which model should I use?"
    if not found:
        return Answer(
            question, "None.", "None is shown to beat chance, so their order says little."
        )
    best, rivals = (task.best["modality"], task.best["model"]), _rivals(task)
    level = [rival for rival, row in rivals.items() if not row.p_value <= LEVEL]
    saved = [(final.modality, final.model) for final in task["final_model"].itertuples()]
    # A member that leads its ensemble by less than the noise has only been lucky.
    asked = [one for one in (best, *level) if one[1] in task.study["models"]]
    preferred = [*(final for final in saved if final in (best, *level)), *asked, best]
    modality, model = chosen = preferred[0]
    calls = task.rows("summary", modality=modality, model=model).set_index("metric")["mean"]
    detail = "Its AUC is {}, its sensitivity {} and its specificity {}.".format(
        *map(decimal, calls[[task.headline, "sensitivity", "specificity"]])
    )
    others = [rival for rival in dict.fromkeys([*asked, best, *level]) if rival != chosen]
    if models := [task.title(other) for data, other in others if data == best[0]]:
        detail += f" About as good on {best[0]} data: {joined(models, 6)}."
    if modalities := [data for data, _ in others if data != best[0]]:
        detail += f" {task.title(best[1])} is not clearly worse on {joined(modalities)} data."
    if rivals and all(row.q_value <= LEVEL for row in rivals.values()):
        detail += " It beats every model and modality that it was compared with."
    for final in saved:
        detail += f" {'It' if final == chosen else named(task, *final)} is saved for new samples."
    if len(panel := task.rows("panels", modality=modality, smallest=True)):
        size, auc = panel[["features", task.headline]].iloc[0]
        detail += f" A panel of {counted(int(size), 'feature')} reaches {decimal(auc)}."
    see = ["score_intervals", "panel_curve"]
    return Answer(question, f"{named(task, *chosen)}.", detail, "yes", see)


def _rivals(task: TaskView) -> dict[tuple[str, str], Any]:
    """Each comparison with the best modality and model, by the other one."""
    best, rivals = (task.best["modality"], task.best["model"]), {}
    for row in task.rows("comparisons", metric=task.headline).itertuples():
        a, b = (row.modality_a, row.model_a), (row.modality_b, row.model_b)
        if best in (a, b):
            rivals[b if a == best else a] = row
    return rivals
