"""Intervals and paired tests for scores that are averaged over overlapping splits.

The jackknife over subjects gives the variance that is due to who was tested. Subjects also train
the fits that score the others, which adds as much again for a fit that follows its training
rows closely, and nothing for a stable one. docs/methods/statistics.md has the reasoning.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from mmray.common.arrays import Array
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import known_mean, known_variance, ratio
from mmray.stats.jackknife import Estimate, Resampling
from mmray.stats.significance import LEVEL

# Set by simulation; experiments/calibration checks them.
_MOST_RECIPROCITY = 0.7
_INSTABILITY_RANGE = (0.25, 2.0)
_LEAST_FREEDOM = 5
_TRAINING_SHARE = 0.5
_BRIER_FACTOR = 1.2
_USUAL_SKEW, _PER_SKEW = 0.2, 2.5


class Interval(NamedTuple):
    """Means with their confidence limits, one entry per metric."""

    mean: Array
    low: Array
    high: Array


def interval(estimate: Estimate, design: Resampling, level: float = LEVEL) -> Interval:
    """Return intervals that stay inside each metric's range: Wilson's at the effective sample size
    for a metric with two bounds, and else Student's for the log of the distance from its one bound.

    The estimate's columns are the metrics in their usual order, once or several times over.
    """
    outcome = design.outcome
    metrics = np.resize(outcome.metrics, estimate.values.shape[1])
    lowest, highest = (np.resize(b, len(metrics)) for b in (outcome.lowest, outcome.highest))
    mean, inflation = (
        known_mean(estimate.values),
        _inflation(design, instability(estimate, outcome)),
    )
    variance, freedom = _variance(estimate, design, inflation)
    if not design.by_batch:
        variance = variance + _TRAINING_SHARE * _unexplained_spread(estimate)
    # How sure a fit is varies with its training rows, and only the Brier score feels that.
    variance *= np.where(metrics == "brier", _BRIER_FACTOR, 1)
    bounded = np.isfinite(highest - lowest)
    bound = np.where(np.isfinite(lowest), lowest, highest)
    reach = stdtrit(freedom, 1 - level / 2) * ratio(np.sqrt(variance), np.abs(mean - bound), 0.0)
    further = reach * _heavy_tail(estimate, np.isinf(highest))
    one_sided = np.sort(bound + (mean - bound) * np.exp([-reach, further]), axis=0)
    lowest = np.where(bounded, lowest, 0)
    share = np.clip((mean - lowest) / (1 - lowest), 0, 1)
    size = ratio(share * (1 - share) * (1 - lowest) ** 2, variance, 0.0)
    # Where no subject changes the score, or one decides it, only their number is left to go by.
    counted = design.rarest * np.where(metrics == outcome.headline, 2, 1) / inflation
    flat = (variance < 1e-20) | (size == 0)
    size = np.where(flat, counted, np.where(estimate.fragile, np.minimum(size, counted), size))
    z = np.where(flat, ndtri(1 - level / 2), stdtrit(freedom, 1 - level / 2))
    centre = (share * size + z**2 / 2) / (size + z**2)
    half = z * np.sqrt(share * (1 - share) * size + z**2 / 4) / (size + z**2)
    wilson = lowest + (1 - lowest) * np.clip([centre - half, centre + half], 0, 1)
    low, high = np.where(bounded, wilson, one_sided)
    return Interval(mean, np.minimum(low, mean), np.maximum(high, mean))


def difference(a: Estimate, b: Estimate, design: Resampling) -> tuple[Interval, Array]:
    """Return the paired difference `a - b`, and its two-sided p-value."""
    paired = a.minus(b)
    mean = known_mean(paired.values)
    # What two fits share cancels, so their difference is unstable even if they are not.
    inflation = _inflation(design, max(*(instability(one, design.outcome) for one in (a, b)), 1.0))
    variance, freedom = _variance(paired, design, inflation)
    lowest, highest = (
        np.resize(b, len(mean)) for b in (design.outcome.lowest, design.outcome.highest)
    )
    # A metric in the outcome's own unit has no natural smallest error.
    error = np.maximum(np.sqrt(variance), np.where(np.isinf(highest), 1e-300, 0.5 / design.rarest))
    half = stdtrit(freedom, 1 - LEVEL / 2) * error
    low, high = np.clip([mean - half, mean + half], lowest - highest, highest - lowest)
    return Interval(mean, low, high), 2 * stdtr(freedom, -np.abs(mean) / error)


def instability(estimate: Estimate, outcome: Outcome) -> float:
    """Return the share of the training rows' separation that new rows may not show.

    The test score is taken two standard errors down, lest a lucky one pass for stability.
    """
    influence = _mean_influences(estimate)[:, HEADLINE]
    test = known_mean(estimate.values)[HEADLINE] - 2 * np.sqrt(influence @ influence)
    if np.isnan(test + estimate.train_score):
        return 1.0
    trained = outcome.separation(max(estimate.train_score, outcome.chance + 0.001))
    return float(np.clip(1 - outcome.separation(test) / trained, *_INSTABILITY_RANGE))


def _heavy_tail(estimate: Estimate, errors: Array) -> Array:
    """Return how much further the upper limits of the metrics `errors` must reach. Where a few
    subjects carry the errors, the cohort has probably missed larger ones still."""
    own = _mean_influences(estimate)[:, errors]
    skew = ratio(np.sum(own**3, axis=0), np.sum(own**2, axis=0) ** 1.5, 0.0).max(initial=0)
    return 1 + errors * _PER_SKEW * max(skew - _USUAL_SKEW, 0)


def _inflation(design: Resampling, instability: float) -> float:
    return 1 + min(design.reciprocity, _MOST_RECIPROCITY) * instability


def _mean_influences(estimate: Estimate) -> Array:
    return ratio(estimate.influences.sum(axis=0), np.sum(~np.isnan(estimate.values), axis=0), 0.0)


def _unexplained_spread(estimate: Estimate) -> Array:
    """The variance between splits beyond what their test subjects explain: the training rows'."""
    influences = np.where(np.isnan(estimate.values)[:, None], np.nan, estimate.influences)
    explained = known_variance(influences).sum(axis=0)
    return np.maximum(np.nan_to_num(known_variance(estimate.values) - explained), 0)


def _variance(estimate: Estimate, design: Resampling, inflation: float) -> tuple[Array, Array]:
    """The variance of the mean over splits, and Satterthwaite's degrees of freedom."""
    squares = _mean_influences(estimate) ** 2
    variance = inflation * squares.sum(axis=0)
    freedom = 3 * ratio(squares.sum(axis=0) ** 2, np.sum(squares**2, axis=0), np.inf)
    freedom = np.minimum(np.maximum(freedom, _LEAST_FREEDOM), max(len(squares) - 1, 1))
    # Batches differ by more than their subjects explain, and a lone subject has no jackknife.
    splits = np.sum(~np.isnan(estimate.values), axis=0)
    between = np.nan_to_num(ratio(known_variance(estimate.values), splits))
    extra = np.where(design.by_batch | estimate.fragile, np.maximum(between - variance, 0), 0)
    spread = variance**2 / freedom + extra**2 / np.maximum(splits - 1, 1)
    return variance + extra, np.where(extra > 0, ratio((variance + extra) ** 2, spread), freedom)
