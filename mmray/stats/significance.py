"""P-values from permutations, and their correction for many tests."""

import numpy as np

from mmray.dataset import Array
from mmray.stats.arrays import ratio

LEVEL = 0.05
FEWEST_PERMUTATIONS = 19
"""With fewer, no p-value can reach `LEVEL`."""
_TIE = 1e-9
_BORROWED = 10
"""The degrees of freedom that a feature's null variance borrows from the typical feature."""


def permutation_p(observed: Array, null: Array) -> Array:
    """(b + 1) / (B + 1), where b of the B rows of `null` are at least `observed`.

    An undefined null value counts against the observed one, which keeps the test valid.
    """
    p = (np.sum(~(null < observed - _TIE), axis=0) + 1) / (len(null) + 1)
    return np.where(np.isnan(observed), np.nan, p)


def fdr(p_values: Array) -> Array:
    """Benjamini and Hochberg's q-values among the p-values that are not NaN."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    # Rounded, since permutations often give exactly 0.05.
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.where(q > 1e-3, q.round(12), q)


def against_null(values: Array) -> Array:
    """Z-scores of (1 + permutations, features), the first row being the real labels'.

    Each value is set against its feature's other permutations, so that real and permuted rows
    are treated alike and a real effect does not hide itself by widening its own null.
    """
    null, count = values[1:], len(values) - 1
    deviations = values - null.mean(axis=0)
    squares = np.sum(deviations[1:] ** 2, axis=0)
    varies = squares > _TIE**2 * np.sum(null**2, axis=0)
    typical = np.median(squares[varies]) / (count - 1) if varies.any() else 1.0
    deviations[1:] *= count / (count - 1)
    own = deviations**2 * ((count - 1) / count)
    own[0] = 0
    freedom = np.r_[count - 1, np.full(count, count - 2)][:, None]
    variance = (np.maximum(squares - own, 0) + _BORROWED * typical) / (freedom + _BORROWED)
    return ratio(deviations, np.sqrt(variance), 0.0)


def pooled_p(values: Array) -> Array:
    """A p-value per feature from (1 + permutations, features), where large is extreme.

    The nulls of all features are standardised and pooled, which gives p-values as small as the
    correction for many features needs.
    """
    z = against_null(values)
    pool = np.sort(z, axis=None)
    return 1 - pool.searchsorted(z[0] - _TIE) / len(pool)
