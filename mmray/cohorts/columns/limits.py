"""The meaning of values beyond an assay's limits, for training samples and new ones alike."""

import numpy as np

from mmray.cohorts.decoding.values import ABOVE, BELOW
from mmray.common.arrays import Array


def fill_limits(
    numbers: Array,
    kinds: Array,
    logged: Array | bool,
    zeros_are_gaps: Array | bool,
    highest: Array | None = None,
) -> None:
    """Rewrite `numbers` in place. The other arguments hold for all columns, or are given for each.

    A value below detection stays 0, or is a gap among logarithms, where 0 is an ordinary value.
    One above the range becomes its feature's `highest`, by default the highest in `numbers`.
    """
    if np.any(logged):
        numbers[(kinds == BELOW) & logged] = np.nan
    if np.any(zeros_are_gaps):
        numbers[(numbers == 0) & zeros_are_gaps] = np.nan
    rows, columns = np.nonzero(kinds == ABOVE)
    if len(rows):
        top = np.fmax.reduce(numbers, axis=0) if highest is None else highest
        numbers[rows, columns] = np.where(np.isfinite(top) & (top != 0), top, 1)[columns]
