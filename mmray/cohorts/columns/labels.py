"""The class of each sample, and checks that the label's column holds classes."""

import operator
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mmray.cohorts.columns.outcome import read_outcome
from mmray.cohorts.columns.types import refuse_words
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import NUMBER
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import listed, unify
from mmray.study.cohort import CohortSpec, LabelSpec

MAX_CLASSES = 20
MAX_NUMBERED_CLASSES = 7
_COMPARE = {
    "at_most": operator.le,
    "below": operator.lt,
    "at_least": operator.ge,
    "above": operator.gt,
}


def read_labels(
    tables: Sequence[Table], ids: Array, name: str, spec: CohortSpec
) -> tuple[Array, list[Finding]]:
    """Return each sample's class from the column `name` of the first table, and findings.

    The other `tables` are the blocks' own. Each has one row for each of `ids`.
    """
    table, column = tables[0], tables[0].position(name)
    if spec.outcome:
        return read_outcome(table, ids, spec.outcome)[1:]
    if spec.label and spec.label.thresholds:
        labels = cut(table, column, spec.label)
        _check_count(labels, name, spec, numeric=False)
        return labels, []
    typed = table.text(column)
    labels = np.array(unify(typed.tolist()), object)
    numeric = bool((table.grid[ALL, [column]].kinds == NUMBER).all())
    _check_count(labels, name, spec, numeric)
    findings = []
    if merged := sorted({f"{a} = {b}" for a, b in zip(typed, labels, strict=True) if a != b}):
        message = f"Spellings in {name!r} were read as one class: {listed(merged)}."
        findings.append(Finding("spellings_merged", name, message))
    if numeric and len(classes := sorted(set(labels))) > 2 and not spec.tasks:
        message = (
            f"The numbers in {name!r} were read as classes: {listed(classes, 7)}. To predict the "
            "number itself, use `--value`."
        )
        findings.append(Finding("numbers_as_classes", name, message))
    for other in tables[1:]:
        if (own := other.find(name)) is not None:
            findings += _disagreements(other, own, labels, ids)
    return labels, findings


def cut(table: Table, column: int, spec: LabelSpec) -> Array:
    """Return each row's side of the label's threshold."""
    refuse_words(table, column, "A label with a threshold needs a number in every row.", exact=True)
    ((key, threshold),) = spec.thresholds.items()
    met = _COMPARE[key](table.grid[ALL, [column]].numbers[:, 0], threshold)
    return np.where(met, spec.case, spec.control).astype(object)


def _check_count(labels: Array, column: str, spec: CohortSpec, numeric: bool) -> None:
    classes = sorted(set(labels))
    if len(classes) < 2:
        raise InputError(
            f"Every sample has the label {listed(classes)} in {column!r}, so there is nothing to "
            "compare. Name a `label` with two classes or more."
        )
    most = min(MAX_NUMBERED_CLASSES if numeric else MAX_CLASSES, max(4, len(labels) // 2))
    if len(classes) > most and not spec.tasks:
        as_number = f"To predict the number, use `--value` or `outcome: {{value: {column}}}`. "
        raise InputError(
            f"The label {column!r} has {len(classes)} values in {len(labels)} samples "
            f"({listed(classes)}): too many for classes. {as_number * numeric}Name another "
            "column, pick classes under `tasks`, or cut a number in two with "
            f"`label: {{column: {column}, at_least: ...}}`."
        )


def _disagreements(table: Table, column: int, labels: Array, ids: Array) -> list[Finding]:
    """Warn where a second table's labels, however coded, divide the samples differently."""
    own = pd.Series(unify(table.text(column).tolist()))
    usual = own[own != ""].groupby(labels[own != ""]).agg(lambda values: values.mode()[0])
    if not (odd := ids[(own != "") & (own != pd.Series(labels).map(usual))]).size:
        return []
    message = (
        f"{table.source} has another {table.names[column]!r} for {listed(odd)} than for the rest "
        "of their class. Check that the tables' ids mean the same samples."
    )
    return [Finding("labels_disagree", table.source, message, "warning")]
