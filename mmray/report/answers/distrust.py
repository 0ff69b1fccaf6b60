"""The question what to distrust."""

from mmray.common.names import counted
from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.report.wording import joined

_GRAVEST = ["label_leak", "gap_leak", "batch_confounded", "duplicate_samples", "cells_failed"]
_ONE_COHORT = "The scores come from this cohort alone, so expect less at another site."
_LIMITS = {
    "kennard_stone": "Kennard-Stone tests on samples that lie among the training samples, so these "
    "scores lean high. Random splits are the fairer estimate.",
    "by_batch": "Each batch was tested by models that never saw it, but all are from this study.",
    "external": "The scores are those of one fit, and hold for batches like the test batches.",
}


def cautions(task: TaskView) -> tuple[list[str], str]:
    """The warnings, gravest first, and the limit that the design sets in any case."""
    found = task.rows("findings", level="warning").itertuples()
    ranked = sorted(found, key=lambda row: [*_GRAVEST, row.code].index(row.code))
    warnings = list(dict.fromkeys(row.message for row in ranked))
    limit = _LIMITS.get(task.design, _ONE_COHORT)
    if len(differing := task.rows("findings", code="clinical_confounded", level="note")):
        names = joined(differing["subject"].unique(), 5)
        limit = f"The classes differ in {names}, which a metabolite may merely follow. {limit}"
    return warnings, limit


def distrust(task: TaskView) -> Answer:
    warnings, reminder = cautions(task)
    if not warnings:
        return Answer("What should I distrust?", "No warning.", reminder, see=["findings"])
    verdict, rest = f"{counted(len(warnings), 'warning')}.", len(warnings) - 4
    points = warnings if rest < 2 else [*warnings[:4], f"{rest} more are among the findings."]
    return Answer("What should I distrust?", verdict, reminder, "caution", ["findings"], points)
