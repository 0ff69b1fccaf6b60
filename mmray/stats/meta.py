"""Effects of several cohorts, pooled, and tested for showing in at least two of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, ndtri

from mmray.common.arrays import Array
from mmray.stats.arrays import ratio
from mmray.stats.significance import LEVEL

_GRID = np.append(0, np.geomspace(1e-7, 4, 80))
"""Candidate variances between cohorts, in squares of the effects' range."""
_HALVINGS = 45


class Pooled(NamedTuple):
    """One entry per feature. `tau2` is the variance between cohorts, `i2` its share of the total,
    and `heterogeneity_p_value` is that of Cochran's Q."""

    estimate: Array
    standard_error: Array
    ci_low: Array
    ci_high: Array
    pooled_p_value: Array
    tau2: Array
    i2: Array
    heterogeneity_p_value: Array


def random_effects(effects: Array, errors: Array) -> Pooled:
    """Pool (cohorts, features) effects by restricted maximum likelihood.

    A NaN leaves a cohort out. Every feature needs two cohorts.
    """
    known = ~np.isnan(effects + errors)
    y, variances = np.where(known, effects, 0), np.where(known, errors**2, np.inf)
    reach = np.ptp(np.ma.array(y, mask=~known), axis=0).data ** 2
    tau2 = _between(y, variances, reach)
    weights, estimate = _weighted(y, variances + tau2)
    error = weights.sum(axis=0) ** -0.5
    half = ndtri(1 - LEVEL / 2) * error
    fixed, centre = _weighted(y, variances)
    freedom = known.sum(axis=0) - 1
    typical = freedom / (fixed.sum(axis=0) - np.sum(fixed**2, axis=0) / fixed.sum(axis=0))
    unlike = chdtrc(freedom, np.sum(fixed * (y - centre) ** 2, axis=0))
    limits, p = (estimate - half, estimate + half), 2 * ndtr(-np.abs(estimate) / error)
    return Pooled(estimate, error, *limits, p, tau2, tau2 / (tau2 + typical), unlike)


def _weighted(y: Array, variances: Array) -> tuple[Array, Array]:
    weights = 1 / variances
    return weights, np.sum(weights * y, axis=0) / weights.sum(axis=0)


def _between(y: Array, variances: Array, reach: Array) -> Array:
    """Return the variance between cohorts: the best of a grid, refined by bisecting the slope."""

    def deviance(tau2: Array) -> Array:
        weights, mean = _weighted(y, variances + tau2)
        logs = np.log(weights, where=weights > 0, out=np.zeros_like(weights))
        return np.sum(weights * (y - mean) ** 2 - logs, axis=0) + np.log(weights.sum(axis=0))

    best = np.argmin([deviance(share * reach) for share in _GRID], axis=0)
    low, high = (reach * _GRID.take(best + step, mode="clip") for step in (-1, 1))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        weights, mean = _weighted(y, variances + middle)
        total = weights.sum(axis=0)
        rises = np.sum(weights**2 * ((y - mean) ** 2 + 1 / total), axis=0) > total
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    return low


def hedges_g(difference: Array, error: Array, spread: Array, units: Array) -> tuple[Array, Array]:
    """Return a difference between two classes in standard deviations, and its standard error.

    `spread` is the standard deviation within the classes, of `units` samples in all.
    """
    half = np.where(units > 3, units - 2, np.nan) / 2
    unbiased = np.exp(gammaln(half) - gammaln(half - 0.5)) / np.sqrt(half)
    g = unbiased * ratio(difference, spread)
    return g, np.sqrt(ratio(error, spread) ** 2 + ratio(g**2, 2 * units))


class Replicated(NamedTuple):
    """Tests of replication, one per feature. `sign` is the direction that two cohorts support."""

    sign: Array
    p_value: Array
    q_value: Array


def in_two_cohorts(p_values: Array, signs: Array) -> Replicated:
    """Test (cohorts, features) two-sided p-values for an effect of one sign in two or more cohorts.

    The p-value is the second smallest of one sign, times one less than the number of cohorts. The
    q-values are adaFilter's: each p-value is corrected only for the features that one cohort alone
    supports as well, since the others could not have been found.
    """
    others = np.sum(~np.isnan(p_values), axis=0) - 1
    sided = [np.where((signs == sign) & (p_values >= 0), p_values, np.inf) for sign in (1, -1)]
    first, second = np.sort(sided, axis=1).transpose(1, 0, 2)[:2] * others
    p = np.minimum(second.min(axis=0), 1)
    order = np.argsort(p)
    candidates = np.sort(first, axis=None).searchsorted(p[order], "right")
    scaled = np.where(p[order] < 1, p[order] * candidates / np.arange(1, len(p) + 1), 1)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return Replicated(np.where(second[0] <= second[1], 1, -1), p, np.clip(q, p, 1))
