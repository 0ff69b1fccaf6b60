"""P-values from permutations, and their correction for many tests."""

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.arrays import ratio

LEVEL = 0.05
FEWEST_PERMUTATIONS = 19
"""With fewer, no p-value can reach `LEVEL`."""
WORTH_CHECKING = 0.1
"""A larger p-value is no finding, so its test's assumptions need no check."""
PIPELINE, SIGNAL = "pipeline", "signal"
"""The values of a table's `test`: models were refitted on permuted labels, or none was."""
_TIE = 1e-9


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


def smaller_p(first: Array, second: Array) -> Array:
    """Return the smaller of two p-values, doubled where both tests were made."""
    return np.minimum(np.sum(~np.isnan([first, second]), axis=0) * np.fmin(first, second), 1)


def against_null(values: Array) -> Array:
    """Z-scores of (1 + permutations, features), the first row being the real labels'.

    Each value is set against its feature's other permutations, so that real and permuted rows
    are treated alike and a real effect does not hide itself by widening its own null. A feature's
    mean and variance lean on all features' as far as the features' nulls are alike.
    """
    null, count = values[1:], len(values) - 1
    halves = null[::2], null[1::2]
    own_mean = _reliability(*(half.mean(axis=0) for half in halves))
    own_variance = min(_reliability(*(half.std(axis=0) for half in halves)), 1 - 1 / count)
    is_null = np.arange(count + 1)[:, None] > 0
    others, deviations = count - is_null, values - null.mean(axis=0)
    squares = np.sum(deviations[1:] ** 2, axis=0)
    left_out = is_null * deviations**2 * (count / others)
    variances = np.maximum(squares - left_out, 0) / (others - 1)
    varies = squares > _TIE**2 * np.sum(null**2, axis=0)
    typical = np.median(variances[0, varies]) if varies.any() else 1.0
    shifts = own_mean * deviations * (count / others) + (1 - own_mean) * (values - null.mean())
    return ratio(shifts, np.sqrt(own_variance * variances + (1 - own_variance) * typical), 0.0)


def _reliability(first: Array, second: Array) -> float:
    """The share of the differences between features that two halves of the permutations repeat."""
    return float(np.clip(1 - ratio(np.var(first - second), np.var(first + second), 1.0), 0, 1))


def pooled_p(values: Array) -> Array:
    """A p-value per feature from (1 + permutations, features), where large is extreme.

    The nulls of all features are standardised and pooled, which gives p-values as small as the
    correction for many features needs.
    """
    z = against_null(values)
    pool = np.sort(z, axis=None)
    return 1 - pool.searchsorted(z[0] - _TIE) / len(pool)
