"""Steps that take the weight off extreme values."""

import numba
import numpy as np
from scipy.special import ndtri

from mmray.dataset import Array, Columns
from mmray.preprocess.step import Step

_MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)


class NormalScores(Step):
    """Replace a value by the normal quantile of its rank among the training values.

    Ties share their middle rank. The result is the same whether or not logarithms were taken.
    """

    def learn(self, X: Array, columns: Columns) -> Columns:
        self.sorted_ = X.T.copy()
        self.sorted_.sort(axis=1)
        return columns

    def apply(self, X: Array) -> Array:
        half_ranks = 2 * self.sorted_.shape[1] + 2
        quantiles = ndtri(np.arange(half_ranks) / half_ranks)
        return _scores(self.sorted_, np.ascontiguousarray(X.T), quantiles).T.copy()


class SoftClip(Step):
    """Bend scaled values smoothly so that none lies beyond `limit`; small ones hardly change."""

    suits_indicators = True

    def __init__(self, limit: float = 2.5) -> None:
        self.limit = limit

    def learn(self, X: Array, columns: Columns) -> Columns:
        return columns

    def apply(self, X: Array) -> Array:
        return self.limit * np.tanh(X / self.limit)


@numba.njit(cache=True, inline="always")
def _count_below(ordered: Array, value: float) -> int:
    """Bisection without branches, which the processor cannot predict here."""
    start, size = 0, len(ordered)
    while size > 1:
        half = size // 2
        start += half * (ordered[start + half - 1] < value)
        size -= half
    return start + (ordered[start] < value)


@numba.njit((_MATRIX, _MATRIX, numba.float64[::1]), cache=True)
def _scores(ordered: Array, values: Array, quantiles: Array) -> Array:
    """Both matrices are (features, rows). Gaps come last in `ordered`, and stay gaps."""
    scores = np.full(values.shape, np.nan)
    for j in range(len(values)):
        column = ordered[j]
        known = _count_below(column, np.inf)
        stretch = (len(column) + 1) / (known + 1)
        for i, value in enumerate(values[j]):
            if value == value:
                below = upto = _count_below(column, value)
                if below < known and column[below] == value:
                    upto += 1
                    if upto < known and column[upto] == value:
                        upto = _count_below(column, np.nextafter(value, np.inf))
                scores[j, i] = quantiles[int((below + upto + 1) * stretch + 0.5)]
    return scores
