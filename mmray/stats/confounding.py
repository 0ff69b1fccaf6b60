"""How far a technical factor goes with the outcome, and how much can still be compared."""

import numpy as np
from scipy.special import chdtrc

from mmray.common.arrays import Array
from mmray.stats.arrays import indicators, means_by, numbered


def crossed(*codes: Array) -> Array:
    """Return a number for each combination of the codes that occurs."""
    return np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel()


def comparable(strata: Array, levels: Array, units: Array) -> int:
    """Return how many subjects share a level with a subject of another stratum, one to one, in
    the stratum that has the fewest."""
    first = np.unique(crossed(strata, levels, units), return_index=True)[1]
    counts = indicators(levels[first]).T @ indicators(strata[first])
    return int(np.minimum(counts, counts.sum(axis=1, keepdims=True) - counts).sum(axis=0).min())


def association_p(strata: Array, terms: Array, given: Array) -> float:
    """Return the p-value that the columns of `terms` are unrelated to the strata within each of
    the levels `given`. For one level and indicator columns it is Pearson's chi-squared test."""
    given = numbered(given, 0)
    free = len(strata) - given.max() - 1
    a, b = (_basis(X - means_by(X, given)[given]) for X in (indicators(strata), terms))
    if not (freedom := a.shape[1] * b.shape[1]):
        return 1.0
    return float(chdtrc(freedom, free * np.sum((a.T @ b) ** 2)))


def _basis(X: Array) -> Array:
    vectors, lengths, _ = np.linalg.svd(X, full_matrices=False)
    return vectors[:, lengths > 1e-7]
