"""The known outcome of new samples, read as it was in training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmray.cohorts.columns.labels import cut
from mmray.cohorts.columns.outcome import read_events
from mmray.cohorts.columns.types import refuse_words
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold_level, listed, match_name
from mmray.outcomes.outcome import Outcome
from mmray.outcomes.survival import Survival
from mmray.study.cohort import CohortSpec, OutcomeSpec


class Truth(NamedTuple):
    """`y` is as the outcome defines it, for the `rows` whose outcome is known."""

    rows: Array
    y: Array
    findings: list[Finding]


@dataclass(frozen=True)
class TruthColumns:
    """The columns that hold the outcome, and the values that mean a case or an event."""

    label: str | None = None
    value: str | None = None
    time: str | None = None
    event: str | None = None
    case: str | None = None
    event_is: str | None = None

    def names(self, outcome: Outcome) -> list[str]:
        """Return the columns that this kind of outcome needs, or refuse others."""
        needed = outcome.named_by
        given = tuple(key for key in ("label", "value", "time", "event") if getattr(self, key))
        if given != needed:
            options = " and ".join(f"--{key} COLUMN" for key in needed)
            raise InputError(
                f"This model predicts {outcome.words.subject}. To validate it, give {options}."
            )
        return [getattr(self, key) for key in needed]


def read_truth(
    tables: list[Table], asked: TruthColumns, outcome: Outcome, spec: CohortSpec
) -> Truth:
    """`tables` have a row for each new sample, and `spec` holds the training cohort's settings."""
    names = asked.names(outcome)
    table = next((own for own in tables if own.find(names[0]) is not None), tables[0])
    columns = [table.position(name) for name in names]
    rows = np.flatnonzero(np.all([table.text(column) != "" for column in columns], axis=0))
    if not len(rows):
        raise InputError(f"No sample of {table.source} has a value in {listed(names)}.")
    findings, known = [], table.rows(rows)
    if lacking := len(table) - len(rows):
        message = (
            f"Left out of the validation, with no {listed(names)}: {counted(lacking, 'sample')}."
        )
        findings.append(Finding("rows_set_aside", names[0], message))
    if outcome.kind == "classes":
        y, others = _classes(known, columns[0], asked.case, outcome.outputs, spec)
        return Truth(rows[y >= 0], y[y >= 0], findings + others)
    refuse_words(
        known, columns[0], "An outcome needs a plain number, or an empty cell.", exact=True
    )
    numbers = known.grid[ALL, columns[:1]].numbers[:, 0]
    if not isinstance(outcome, Survival):
        return Truth(rows, numbers, findings)
    if numbers.min() < 0:
        raise InputError(f"{names[0]!r} holds a negative time. Correct it, or empty the cell.")
    typed = known.text(columns[1])
    trained = [name for name in (spec.outcome.event_is if spec.outcome else []) if name in typed]
    event_is = asked.event_is.split(",") if asked.event_is else trained
    event, told = read_events(typed, OutcomeSpec(time=names[0], event=names[1], event_is=event_is))
    findings.append(Finding("event_coding", names[1], told))
    return Truth(rows, outcome.encoded(numbers, event.astype(float)), findings)


def _classes(
    table: Table, column: int, case: str | None, classes: tuple[str, ...], spec: CohortSpec
) -> tuple[Array, list[Finding]]:
    """Return each row's class, or -1 for one that the model does not know."""
    typed, name = table.text(column), table.names[column]
    if case is not None:
        if len(classes) != 2:
            raise InputError(f"--case goes with two classes, and the model has {listed(classes)}.")
        case = match_name(case, sorted(set(typed)), "class", f"column {name!r}")
        return np.array([fold_level(one) == fold_level(case) for one in typed], np.int64), []
    # A class that pools several is named by all of them.
    codes = {
        fold_level(own): k for k, one in enumerate(classes) for own in [*one.split(" + "), one]
    }
    if spec.label and spec.label.thresholds and not codes.keys() >= set(map(fold_level, typed)):
        typed = cut(table, column, spec.label)
    y = np.array([codes.get(fold_level(one), -1) for one in typed], np.int64)
    if not (unknown := sorted(set(typed[y < 0]))):
        return y, []
    if len(set(y[y >= 0])) < 2:
        raise InputError(
            f"{name!r} holds {listed(unknown)}, and the model's classes are {listed(classes)}. "
            "Rename them, or of two classes name the case with --case."
        )
    message = (
        f"Left out of the validation, as the model does not know {listed(unknown)}: "
        f"{counted(int(np.sum(y < 0)), 'sample')}."
    )
    return y, [Finding("rows_set_aside", name, message, "warning")]
