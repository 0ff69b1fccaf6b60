"""Per-column statistics that skip gaps, in one call: NumPy's nan-functions cost more than a fit."""

from typing import NamedTuple

import numba
import numpy as np

from mmray.dataset import Array

_MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)


class Profile(NamedTuple):
    """A column without values has a mean of 0 and infinite extremes."""

    present: Array
    mean: Array
    sd: Array
    minimum: Array
    maximum: Array
    least_positive: Array


def profile(X: Array) -> Profile:
    return Profile(*_profile(np.ascontiguousarray(X)))


def medians(X: Array) -> Array:
    """Column medians without the gaps; 0 for a column that has no value."""
    present = len(X) - np.isnan(X).sum(axis=0)
    ordered, columns = np.array(X.T, order="C"), np.arange(X.shape[1])
    ordered.sort()
    middle = (ordered[columns, (present - 1) // 2] + ordered[columns, present // 2]) / 2
    return np.where(present > 0, middle, 0.0)


@numba.njit((_MATRIX,), cache=True)
def _profile(X: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
    n, p = X.shape
    present, mean, sd = np.zeros(p), np.zeros(p), np.zeros(p)
    low, high, positive = np.full(p, np.inf), np.full(p, -np.inf), np.full(p, np.inf)
    for i in range(n):
        for j in range(p):
            x = X[i, j]
            present[j] += 1.0 if x == x else 0.0
            mean[j] += x if x == x else 0.0
        for j in range(p):
            x = X[i, j]
            low[j] = x if x < low[j] else low[j]
            high[j] = x if x > high[j] else high[j]
            positive[j] = x if (x > 0.0) & (x < positive[j]) else positive[j]
    for j in range(p):
        mean[j] /= max(present[j], 1.0)
    for i in range(n):
        for j in range(p):
            deviation = X[i, j] - mean[j]
            sd[j] += deviation * deviation if deviation == deviation else 0.0
    for j in range(p):
        # Rounding in the mean must not make a constant column look as if it varied.
        sd[j] = np.sqrt(sd[j] / (present[j] - 1.0)) if high[j] > low[j] else 0.0
    return present, mean, sd, low, high, positive
