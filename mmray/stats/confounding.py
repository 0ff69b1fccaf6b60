"""Measures of a technical factor's association with the outcome, and of the rows left to
compare."""

import numpy as np
import scipy  # It loads `special` on first use, which keeps refusals quick.

from mmray.common.arrays import Array
from mmray.stats.arrays import less_means_by, numbered, orthonormal_basis, residuals, standardised


def crossed(*codes: Array) -> Array:
    """Return a number for each combination of the codes that occurs."""
    return np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel()


def cross_counts(first: Array, second: Array) -> Array:
    """Return the number of rows with each pair of codes, for the codes that occur."""
    a, b = numbered(first, 0), numbered(second, 0)
    shape = a.max(initial=-1) + 1, b.max(initial=-1) + 1
    return np.bincount(a * shape[1] + b, minlength=shape[0] * shape[1]).reshape(shape)


def comparable(strata: Array, levels: Array, units: Array) -> int:
    """Return how many subjects share a level with a subject of another stratum, one to one, in
    the stratum that has the fewest."""
    first = np.unique(crossed(strata, levels, units), return_index=True)[1]
    counts = cross_counts(levels[first], strata[first])
    return int(np.minimum(counts, counts.sum(axis=1, keepdims=True) - counts).sum(axis=0).min())


def dependence_p(targets: Array, terms: Array, given: Array) -> float:
    """Return the p-value that the columns of `terms` are unrelated to `targets` within each of the
    levels `given`. For one level and indicator columns it is the N - 1 chi-squared test."""
    given = numbered(given, 0)
    free = len(targets) - given.max() - 1
    a, b = (orthonormal_basis(less_means_by(X, given)) for X in (targets, terms))
    if not (freedom := a.shape[1] * b.shape[1]):
        return 1.0
    return float(scipy.special.chdtrc(freedom, free * np.sum((a.T @ b) ** 2)))


def shift_within(
    Z: Array, terms: Array, classes: Array, trend: Array | None = None
) -> tuple[float, float]:
    """Return how far `terms` move the columns of `Z` within classes and beyond any `trend`,
    and the p-value.

    The first is the variance between levels over that within them, pooled over the columns. The
    F test counts correlated columns as fewer (Box 1954).
    """
    Z, terms = (less_means_by(X, classes) for X in (Z, terms))
    if trend is not None:
        line = orthonormal_basis(less_means_by(trend, classes))
        Z, terms = residuals(Z, line), residuals(terms, line)
    basis = orthonormal_basis(terms)
    used, free = basis.shape[1], len(Z) - basis.shape[1] - classes.max() - 1
    left = residuals(Z, basis)
    if not used or free < 3 or not (noise := np.sum(left**2) / free):
        return 0.0, 1.0
    gram = left @ left.T if len(Z) < Z.shape[1] else left.T @ left
    columns = 1 / max(np.sum(gram**2) / np.trace(gram) ** 2 - 1 / free, 1 / Z.shape[1])
    between = np.sum((basis.T @ Z) ** 2) / noise
    p = scipy.special.fdtrc(used * columns, free * columns, between / used)
    return float((between - used) / np.sum(terms**2)), float(p)


def beyond_level(Z: Array, level: Array) -> Array:
    """Return the standardised residuals of each column after a cubic in the overall `level`."""
    powers = standardised(level[:, None]) ** np.arange(4)
    return standardised(np.round(residuals(Z, orthonormal_basis(powers)), 9))


def chi_squared(first: Array, second: Array) -> tuple[float, Array]:
    """Return Pearson's statistic for two sets of codes, and the number of each less one."""
    counts = cross_counts(first, second)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return np.sum((counts - expected) ** 2 / expected), np.array(counts.shape) - 1
