"""The question what to distrust."""

from mmray.common import findings as codes
from mmray.common.names import counted
from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.report.wording import joined

_QUESTION = "What should I distrust?"
_GRAVEST = [
    *(*codes.NO_CLAIM, codes.GROUPS_PARTED, "factor_ignored", codes.MAY_BE_TECHNICAL),
    *("label_leak", codes.CONFOUNDER, codes.BATCH_CONFOUNDED, "class_confounded"),
    *(codes.NESTS_CLASSES, codes.NEIGHBOURS_ALIKE, "gap_leak", codes.LEVEL_DIFFERS),
    *("duplicate_samples", "cells_failed"),
]
_ONE_COHORT = "The scores come from this cohort alone, so expect less at another site."
_LIMITS = {
    "kennard_stone": "Kennard-Stone tests on samples that lie among the training samples, so these "
    "scores lean high. Random splits are the fairer estimate.",
    "by_batch": "Each batch was tested by models that never saw it, but all are from this study.",
    "external": "The scores are those of one fit, and hold for batches like the test batches.",
}


def distrust(task: TaskView) -> Answer:
    warnings, limit = _warnings(task), _LIMITS.get(task.design, _ONE_COHORT)
    if not warnings:
        return Answer(_QUESTION, "No warning.", limit, see=["findings"])
    verdict, rest = f"{counted(len(warnings), 'warning')}.", len(warnings) - 4
    points = warnings if rest < 2 else [*warnings[:4], f"{rest} more are among the findings."]
    return Answer(_QUESTION, verdict, "", "caution", ["findings"], [*points, limit])


def _warnings(task: TaskView) -> list[str]:
    """Return the warnings, gravest first, with all the confounders in one."""
    found = [
        row
        for row in task["findings"].itertuples()
        if row.level == "warning" or row.code == codes.CONFOUNDER
    ]
    confounders = [row for row in found if row.code == codes.CONFOUNDER]
    others = joined((repr(row.subject) for row in confounders[1:]), 5)
    messages = []
    for row in sorted(found, key=lambda row: [*_GRAVEST, row.code].index(row.code)):
        if row.code in codes.NO_CLAIM:
            messages.append(row.message.partition(". ")[0] + ".")  # The first answer has the rest.
        elif row.code != codes.CONFOUNDER:
            messages.append(row.message)
        elif row is confounders[0]:
            messages.append(row.message + f" The same goes for {others}." * bool(others))
    return list(dict.fromkeys(messages))
