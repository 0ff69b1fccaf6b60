"""The first screen: what a researcher asks of a run, with a module for each question."""

from mmray.common.findings import Finding
from mmray.design.summary import design_summary
from mmray.report.answers.added_value import added_value
from mmray.report.answers.answer import Answer
from mmray.report.answers.distrust import distrust
from mmray.report.answers.features import features
from mmray.report.answers.model import best_model
from mmray.report.answers.replication import replication
from mmray.report.answers.sets import sets
from mmray.report.answers.sweep import best_settings
from mmray.report.answers.told_apart import CANNOT_TELL, NOTHING, told_apart
from mmray.report.task import TaskView, tasks
from mmray.store.saved_run import SavedRun


def answers(results: SavedRun) -> dict[tuple[str, str], list[Answer]]:
    """The answers for each cohort and task."""
    return {(task.cohort, task.name): task_answers(task) for task in tasks(results)}


def task_answers(task: TaskView) -> list[Answer]:
    if not task.no_claim and ("summary" not in task or not task.best):
        return [_unscored(task), distrust(task)]
    apart = told_apart(task)
    found = apart.verdict not in (NOTHING, CANNOT_TELL) and not task.no_claim
    return [
        apart,
        *added_value(task),
        best_model(task, found),
        features(task, found),
        *sets(task),
        *replication(task),
        distrust(task),
    ]


def design(task: TaskView) -> str:
    """Return the sentences on the case or the event, the groups and the technical factors."""
    findings = [Finding(*row) for row in task["findings"][list(Finding._fields)].to_numpy()]
    case = f"The case is {task.case!r}. " if task.case else ""
    events = "".join(f"{one.message} " for one in findings if one.code == "event_coding")
    return case + events + design_summary(task["samples"], findings)


def _unscored(task: TaskView) -> Answer:
    if "sweep_winner" in task:
        return best_settings(task)
    return Answer(task.words.question, "Unknown.", "No model was scored.", "caution")
