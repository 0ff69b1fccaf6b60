"""Reasons to think that a column is no feature, from its name or its values."""

import numpy as np
import pandas as pd

from mmray.cohorts.columns.guesses import counters
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.names import fold_level

LABEL_COPY, OUTCOME = "a copy of the label", "another outcome"
_NEVER_FEATURES = {
    "sample id": "an id",
    "subject": "an id",
    "id": "an id",
    "row number": "a row number or run order",
    "run order": "a row number or run order",
    "batch": "a batch",
    "sample type": "bookkeeping",
    "bookkeeping": "bookkeeping",
}
_NEVER_METABOLITES = _NEVER_FEATURES | {
    "clinical": "clinical",
    "label": OUTCOME,
    "follow-up": OUTCOME,
}


def doubts_by_name(table: Table, clinical: bool) -> dict[int, str]:
    """Return what each column seems to be, if by its name it is no feature of such a block."""
    rules = _NEVER_FEATURES if clinical else _NEVER_METABOLITES
    return {at: rules[role] for at, role in table.roles.items() if role in rules}


def number_doubts(
    table: Table, columns: Array, numbers: Array, labels: Array, rows_in_file: int
) -> dict[int, str]:
    """Return what each of `columns` seems to be, if by its `numbers` it is no feature."""
    doubts = dict.fromkeys(columns[_copies(numbers, labels)].tolist(), LABEL_COPY)
    for column in columns[counters(numbers, rows_in_file)].tolist():
        if table.roles.get(column) != "clinical":  # A few patients' ages may all differ.
            doubts[column] = _NEVER_FEATURES["row number"]
    for column in columns[np.isnan(numbers[0])].tolist():
        if not table.headers[column] and not any(table.text(column)):
            doubts[column] = "empty and unnamed"
    return doubts


def word_doubts(table: Table, columns: Array, labels: Array, clinical: bool) -> dict[int, str]:
    """Return what each of some columns of words seems to be, if it is no feature."""
    doubts = {}
    for column in columns.tolist():
        values = [fold_level(value) for value in table.text(column)]
        codes, levels = pd.factorize(np.array(values, object))
        if _copies(codes[:, None], labels)[0]:
            doubts[column] = LABEL_COPY
        elif not clinical:
            doubts[column] = "text"
        elif len(levels) > max(10, (len(values) - values.count("")) / 2):
            doubts[column] = "free text"
        elif len(levels) == 1:
            doubts[column] = "the same in every row"
    return doubts


def _copies(numbers: Array, labels: Array) -> Array:
    """Return which columns vary, but have one value within each class."""
    _, firsts, classes = np.unique(labels.astype(str), return_index=True, return_inverse=True)
    own_first = firsts[classes]
    found = (numbers[-8:] == numbers[own_first[-8:]]).all(axis=0)
    found &= (numbers[firsts] != numbers[firsts[0]]).any(axis=0) & (len(firsts) < len(labels))
    part = numbers[:, found]
    found[found] = (part == part[own_first]).all(axis=0)
    return found
