"""Per-column statistics that skip gaps. NumPy's nan-functions would cost more than a fit."""

from functools import cached_property

import numba
import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)
VECTOR = numba.types.Array(numba.float64, 1, "C", readonly=True)


class Profile:
    """The rows `X`, with statistics that are computed when first asked for, and then only once.

    A column without values has a mean of 0 and infinite extremes.
    """

    def __init__(self, X: Array) -> None:
        self.X = np.ascontiguousarray(X)

    @property
    def mean(self) -> Array:
        return self._moments[0]

    @property
    def sd(self) -> Array:
        """Exactly 0 for a constant column."""
        return self._moments[1]

    @property
    def gaps(self) -> Array:
        return self._moments[2]

    @property
    def minimum(self) -> Array:
        return self._lows[0]

    @property
    def least_positive(self) -> Array:
        return self._lows[1]

    @cached_property
    def _moments(self) -> Array:
        return _moments(self.X)

    @cached_property
    def _lows(self) -> Array:
        return _lows(self.X)


def medians(X: Array) -> Array:
    """Column medians without the gaps; 0 for a column that has no value."""
    present = len(X) - np.isnan(X).sum(axis=0)
    ordered, columns = np.array(X.T, order="C"), np.arange(X.shape[1])
    ordered.sort()
    middle = (ordered[columns, (present - 1) // 2] + ordered[columns, present // 2]) / 2
    return np.where(present > 0, middle, 0.0)


@njit((MATRIX,), cache=True, error_model="numpy")
def _moments(X: Array) -> Array:
    """Return each column's mean, SD and gaps. Sums are about its first value, for precision."""
    rows, width = X.shape
    found, first = np.zeros((3, width)), np.zeros(width)
    sums, squares, gaps = found[0], found[1], found[2]
    for j in range(width):
        for i in range(rows):
            if np.isfinite(X[i, j]):
                first[j] = X[i, j]
                break
    for i in range(rows):
        for j in range(width):
            step = X[i, j] - first[j]
            known = abs(step) < np.inf
            step = step if known else 0.0
            sums[j] += step
            squares[j] += step * step
            gaps[j] += 0.0 if known else 1.0
    for j in range(width):
        present = rows - gaps[j]
        shift = sums[j] / max(present, 1.0)
        scatter = squares[j] - shift * sums[j]
        sums[j] = first[j] + shift
        squares[j] = np.sqrt(scatter / (present - 1.0)) if scatter > 0 else 0.0
    return found


@njit((MATRIX,), cache=True)
def _lows(X: Array) -> Array:
    found = np.full((2, X.shape[1]), np.inf)
    low, positive = found[0], found[1]
    for i in range(len(X)):
        for j in range(X.shape[1]):
            x = X[i, j]
            low[j] = x if x < low[j] else low[j]
            positive[j] = x if (x > 0.0) & (x < positive[j]) else positive[j]
    return found
