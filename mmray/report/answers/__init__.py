"""The first screen: what a researcher asks of a run, with a module for each question."""

from mmray.report.answers.added_value import added_value
from mmray.report.answers.answer import Answer
from mmray.report.answers.distrust import distrust
from mmray.report.answers.features import features
from mmray.report.answers.model import best_model
from mmray.report.answers.told_apart import NOTHING, told_apart
from mmray.report.exhibits.sweep import sweep_answer
from mmray.report.task import TaskView, tasks
from mmray.store.saved_run import SavedRun


def answers(results: SavedRun) -> dict[tuple[str, str], list[Answer]]:
    """The answers for each cohort and task."""
    return {(task.cohort, task.name): task_answers(task) for task in tasks(results)}


def task_answers(task: TaskView) -> list[Answer]:
    if "summary" not in task or not task.best:
        return [_unscored(task), distrust(task)]
    apart = told_apart(task)
    found = apart.verdict != NOTHING
    return [
        apart,
        *added_value(task),
        best_model(task, found),
        features(task, found),
        distrust(task),
    ]


def _unscored(task: TaskView) -> Answer:
    if task.study["sweep"]:
        words = sweep_answer(task)
        return Answer("Which settings work best?", "", words)
    return Answer(task.outcome.question, "Unknown.", "No model was scored.", "caution")
