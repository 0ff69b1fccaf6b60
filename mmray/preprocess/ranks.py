"""Steps that take the weight off extreme values."""

import numba
import numpy as np
from scipy.special import ndtri

from mmray.common.arrays import Array, Columns
from mmray.common.compiled import njit
from mmray.preprocess.profile import MATRIX, Profile
from mmray.preprocess.step import Step


class NormalScores(Step):
    """Replace a value by the normal quantile of its rank among the training values.

    Ties share their middle rank. The result is the same whether or not logarithms were taken.
    """

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.sorted_ = train.X.T.copy()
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

    def learn(self, train: Profile, columns: Columns) -> Columns:
        return columns

    def apply(self, X: Array) -> Array:
        bent = X / self.limit
        np.tanh(bent, out=bent)
        bent *= self.limit
        return bent


@njit(cache=True)
def _count_below(ordered: Array, values: Array, counts: Array) -> None:
    """Finds the counts bit by bit, since the branches of a bisection cannot be predicted.

    `ordered` is padded with gaps to a power of two.
    """
    counts[:] = 0
    step = len(ordered) // 2
    while step:
        for i in range(len(values)):
            counts[i] = 2 * counts[i] + (
                ordered[np.uint64((2 * counts[i] + 1) * step - 1)] < values[i]
            )
        step //= 2


@njit((MATRIX, MATRIX, numba.float64[::1]), cache=True)
def _scores(ordered: Array, values: Array, quantiles: Array) -> Array:
    """Both matrices are (features, rows). Gaps come last in `ordered`, and stay gaps."""
    rows = ordered.shape[1]
    scores = np.full(values.shape, np.nan)
    counts, tie_ends = np.empty(values.shape[1], np.int64), np.empty(rows, np.int64)
    column = np.full(2 ** int(np.log2(rows) + 1), np.nan)
    for j in range(len(values)):
        column[:rows], known = ordered[j], rows
        while known and np.isnan(column[known - 1]):
            known -= 1
        for i in range(known - 1, -1, -1):
            tie_ends[i] = tie_ends[i + 1] if i + 1 < known and column[i] == column[i + 1] else i + 1
        _count_below(column, values[j], counts)
        stretch = (rows + 1) / (known + 1)
        for i, value in enumerate(values[j]):
            if value == value:
                below = counts[i]
                upto = tie_ends[below] if below < known and column[below] == value else below
                scores[j, i] = quantiles[int((below + upto + 1) * stretch + 0.5)]
    return scores
