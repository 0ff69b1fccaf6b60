"""Finding the technical factors, by name and by values, and the columns that nest the classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmray.cohorts.columns.design import BLANK_LEVEL
from mmray.cohorts.columns.roles import column_role
from mmray.cohorts.samples.stacking import ORIGIN
from mmray.common.arrays import Array
from mmray.common.findings import MAY_BE_TECHNICAL, NESTS_CLASSES, Finding
from mmray.common.names import bare, fold
from mmray.design.detection.clues import Clues, Column
from mmray.design.detection.words import (
    describes_patients,
    has_technical_values,
    is_biological,
    is_flag,
    is_ordered,
    is_technical,
)
from mmray.stats.arrays import indicators, means_by, numbered, ranks
from mmray.stats.confounding import cross_counts, crossed, dependence_p, shift_within

_LEAST_SHIFT = 0.08
"""The variance between levels over that within them, across all features."""
_MOST_LEVELS, _MOST_UNNAMED_LEVELS = 500, 60
_LONGEST_STUDY = 20 * 365


class Factor(NamedTuple):
    """A technical factor. `values` are positions in `levels`, or without any a place in time."""

    name: str
    values: Array
    levels: tuple[str, ...] = ()
    ignored: bool = False

    @classmethod
    def of(cls, column: Column) -> "Factor":
        """A date or an order with many values is a place in time. Blanks are a level."""
        if not _has_levels(column) and (numbers := column.numbers) is not None:
            return cls(column.name, ranks(numbers[:, None])[:, 0], (), column.ignored)
        values = column.codes % (len(column.levels) + 1)
        return cls(column.name, values, (*column.levels, BLANK_LEVEL), column.ignored)


def find_factors(clues: Clues, groups: Array) -> tuple[list[Factor], list[Finding]]:
    """Return the technical factors but the cohort's batch, and the columns that may be biology."""
    factors: list[Factor] = []
    findings: list[Finding] = []
    rows = np.unique(crossed(groups, clues.classes), return_index=True)[1]
    for column in (*clues.columns, *clues.in_ids):
        if column.name == ORIGIN or _repeats_labels(column, clues):
            continue
        if not _has_levels(column) and column.numbers is None:
            continue
        if _is_named(column, clues):
            factors.append(Factor.of(column))
        elif column.ignored or column.listed:
            continue
        elif _shows_in_values(column, clues, rows):
            factors.append(Factor.of(column))
        elif not _is_clinical(column) and _nests(column.codes[rows], clues.classes[rows]):
            findings += _nesting(column, clues.classes)
    return factors, findings


def _has_levels(column: Column) -> bool:
    most = min(len(column.codes) / (5 if is_ordered(column.name) else 3), _MOST_LEVELS)
    return len(np.unique(column.codes)) <= most


def _is_clinical(column: Column) -> bool:
    return column.block is not None and column.block.kind == "clinical"


def _is_named(column: Column, clues: Clues) -> bool:
    """Return whether the study, the name or values such as `Plate 3` or dates make it technical."""
    if clues.spec.order and fold(column.name) == fold(clues.spec.order):
        return True
    if is_technical(column.name):
        return not describes_patients(column.name, column.levels)
    if column in clues.in_ids:
        return True
    if is_biological(column.name) or not column.levels:
        return False
    if column.days is not None:  # Dates of birth span decades, and only some patients die.
        dated = np.bincount(clues.classes, column.codes >= 0) / np.bincount(clues.classes)
        return bool(np.nanmax(column.days) < _LONGEST_STUDY and dated.min() > 0.5)
    return has_technical_values(column.levels)


def _repeats_labels(column: Column, clues: Clues) -> bool:
    """Return whether the column spells the labels again, as `Site` may beside `Tissue`."""
    labels = {bare(label) for label in set(clues.cohort.samples["label"])}
    spelt = {bare(level) for level in column.levels} == labels
    return spelt and not any(map(str.isdigit, labels)) and _nests(column.codes, clues.classes)


def _nests(codes: Array, classes: Array) -> bool:
    """Return whether nearly every row lies in a level of one class."""
    counts = cross_counts(codes, classes)
    strays = len(codes) - counts.max(axis=1).sum()
    return bool(3 * len(counts) <= len(codes) and strays <= min(2, counts.sum(axis=0).min() // 20))


def _shows_in_values(column: Column, clues: Clues, rows: Array) -> bool:
    """Return whether a column goes with the class, and moves the metabolites within classes as a
    batch or a drift does."""
    factor, classes = Factor.of(column), clues.classes[rows]
    values = factor.values[rows]
    if is_biological(column.name, column.levels) or is_flag(column.levels):
        return False
    if clues.profiles.shape[1] < 5 or len(factor.levels) > _MOST_UNNAMED_LEVELS:
        return False
    if not factor.levels and (_is_clinical(column) or not _counts_rows(column)):
        return False
    terms = indicators(values) if factor.levels else values[:, None]
    if dependence_p(clues.targets[rows], terms, np.zeros(len(rows))) > 0.01:
        return False
    Z = clues.profiles[rows]
    # Metabolites rise with a score such as SOFA, but follow the plates' numbers in no order.
    is_score = factor.levels and column.values.dtype.kind == "f" and len(column.levels) > 2
    shift, p = shift_within(Z, terms, classes, values[:, None] if is_score else None)
    if p > 0.001:
        return False
    if not factor.levels:
        return _drift_explains(Z, values, classes)
    # A stage or a subtype divides only the cases.
    divided = np.all((cross_counts(classes, values) > 0).sum(axis=1) > 1)
    return bool(shift >= _LEAST_SHIFT and (divided or not _nests(values, classes)))


def _counts_rows(column: Column) -> bool:
    numbers = column.values.to_numpy(float) if column.values.dtype.kind == "f" else np.array([0.5])
    whole = (numbers % 1 == 0).all() and len(column.levels) > 0.9 * len(numbers)
    return bool(whole and np.ptp(numbers) < 3 * len(numbers))


def _drift_explains(Z: Array, places: Array, classes: Array) -> bool:
    """Return whether the drift within the classes, carried on, gives the difference between them.

    In a file that is merely sorted by class it does not.
    """
    between = means_by(places[:, None], classes)[classes, 0] - places.mean()
    within = places - places.mean() - between
    drift, step = (terms @ Z / (terms @ terms) for terms in (within, between))
    shared = drift @ step
    return bool(
        shared > 0.6 * np.sqrt((drift @ drift) * (step @ step)) and shared > step @ step / 2
    )


def _nesting(column: Column, classes: Array) -> Iterator[Finding]:
    """Name a column whose levels each hold one class, with the keys that say what it is."""
    name = column.name
    a_copy = len(np.unique(column.codes)) == len(np.unique(classes))
    recoded = a_copy and (column.levels == ["0", "1"] or column_role(name) == "sample type")
    patients_only = (np.bincount(numbered(classes, 0), column.codes >= 0) == 0).any()
    likely = is_biological(name, column.levels) or recoded or patients_only
    message = (
        f"Each value of {name!r} goes with one outcome only. If it is a plate, a site or a date, "
        "any difference may be technical: name it as the `batch` (--batch). If it is biology, "
        "such as a stage or a subtype, put it under `ignore` (--ignore)."
    )
    if not (likely and a_copy):
        yield Finding(NESTS_CLASSES if likely else MAY_BE_TECHNICAL, name, message, "warning")
