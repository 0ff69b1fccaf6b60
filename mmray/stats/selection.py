"""The best of many candidates, with its score corrected for having been picked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Resampling, Scored, jackknife


class Best(NamedTuple):
    """`chosen_share` is how often the same candidate wins in resampled cohorts."""

    position: int
    observed: float
    corrected: float
    ci_low: float
    ci_high: float
    chosen_share: float


def best_corrected(
    candidates: Sequence[Sequence[Scored]], design: Resampling, metric: str, draws: int = 200
) -> Best:
    """Bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis 2018), without refitting.

    Each draw resamples the subjects, picks the best candidate on those drawn and scores it on
    those left out. The real winner's mean lead there is what it owes to being picked; that is taken
    off its score and off the lower end of its interval.
    """
    column = design.outcome.metrics.index(metric)
    better, lowest = design.outcome.better[column], design.outcome.lowest[column]
    count = design.units.max() + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)
    weights = np.vstack([np.ones(count), drawn, drawn == 0])
    merits = np.array([_scores(fits, design, weights, column) for fits in candidates])
    merits *= better
    whole, inside, outside = merits[:, 0], merits[:, 1 : draws + 1], merits[:, draws + 1 :]
    best = int(np.nan_to_num(whole, nan=-np.inf).argmax())
    picks = np.nan_to_num(inside, nan=-np.inf).argmax(axis=0)
    lead = known_mean(outside[best] - outside[picks, np.arange(draws)])
    optimism = better * max(float(np.nan_to_num(lead)), 0.0)

    own = interval(jackknife(candidates[best], design), design)
    observed, low, high = (float(values[column]) for values in own)
    ends = [observed - optimism, min(low, low - optimism), max(high, high - optimism)]
    corrected, low, high = np.clip(ends, lowest, design.outcome.highest[column]).tolist()
    return Best(best, observed, corrected, low, high, float(np.mean(picks == best)))


def _scores(fits: Sequence[Scored], design: Resampling, weights: Array, column: int) -> Array:
    """The mean score over the fits for each row of `weights`, (draws, subjects)."""
    scores = [
        design.measured(fit, weights.take(design.units[fit.rows], axis=1))[:, column]
        for fit in fits
    ]
    return known_mean(np.array(scores))
