"""The jackknife: each subject's influence on a score that is averaged over overlapping splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import known_mean, numbered
from mmray.stats.confounding import comparable

_MOST_BLOCKS = 200
"""Past this many subjects, they are left out a few at a time."""

Measure = Callable[[Array, Array, Array, Array, Array | None], Array]
"""Labels, predictions, verdicts, (draws, rows) weights and any levels, to (draws, metrics)."""


class Scored(NamedTuple):
    """One fit's test rows: their positions in the cohort, and (rows, outputs) results."""

    split: int
    rows: Array
    predictions: Array
    verdicts: Array
    train_score: float = np.nan


@dataclass(frozen=True)
class Resampling:
    """The outcome, the subjects and the overlap of the splits, as the intervals need them.

    `units` numbers each row's subject, and `blocks` what is left out together. `rarest` counts
    the subjects of the rarest class that are ever tested. `reciprocity` is the correlation between
    "i is tested on a fit that saw j" and the reverse: 0 for one split, 1 for k-fold. Scores
    compare rows only within their `levels`, if there are any.
    """

    outcome: Outcome
    y: Array
    units: Array
    blocks: Array
    splits: int
    rarest: int
    reciprocity: float
    by_batch: bool
    levels: Array | None = None

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        y: Array,
        groups: Array | None,
        splits: Sequence[tuple[Array, Array]],
        by_batch: bool = False,
        levels: Array | None = None,
    ) -> "Resampling":
        """`splits` holds the training and the test rows of each split."""
        units = numbered(groups, len(y))
        train, test = np.zeros((2, len(splits), len(y)))
        for position, (train_rows, test_rows) in enumerate(splits):
            train[position, train_rows] = test[position, test_rows] = 1
        crossed = test @ train.T
        pairs = np.sum((test @ test.T) * (train @ train.T))
        reciprocity = np.sum(crossed * crossed.T) / max(pairs, 1)
        tested, strata = test.any(axis=0), outcome.strata(y)
        rarest = min(len(np.unique(units[tested & (strata == k)])) for k in set(strata[tested]))
        if levels is not None:
            rarest = max(min(rarest, comparable(strata[tested], levels[tested], units[tested])), 1)
        blocks = np.zeros(len(y), int)
        blocks[tested] = numbered(units[tested], 0) % _MOST_BLOCKS
        overlap = len(splits), rarest, float(reciprocity)
        return cls(outcome, y, units, blocks, *overlap, by_batch, levels)

    def measured(self, fit: Scored, weights: Array, measure: Measure | None = None) -> Array:
        """Return a fit's (draws, metrics) scores for (draws, test rows) `weights`."""
        levels = None if self.levels is None else self.levels[fit.rows]
        measure = measure or self.outcome.measures
        return measure(self.y[fit.rows], fit.predictions, fit.verdicts, weights, levels)


class Estimate(NamedTuple):
    """`values` is (splits, metrics), averaged over seeds and NaN where a split failed.
    `influences` is (splits, blocks, metrics); a split's squared influences sum to its jackknife
    variance. `fragile` marks the metrics that leaving one subject out can make undefined."""

    values: Array
    influences: Array
    fragile: Array
    train_score: float

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference, over the splits that both have."""
        values = self.values - other.values
        influences = np.where(np.isnan(values)[:, None], 0, self.influences - other.influences)
        return Estimate(values, influences, self.fragile | other.fragile, np.nan)


def jackknife(
    fits: Sequence[Scored], design: Resampling, measure: Measure | None = None
) -> Estimate:
    """Measure each fit with all its test subjects, and without each in turn."""
    measured = []
    for fit in fits:
        blocks = design.blocks[fit.rows]
        present = np.unique(blocks)
        weights = (blocks != np.append(present, -1)[:, None]).astype(float)
        measured.append((present, design.measured(fit, weights, measure)))
    width = measured[0][1].shape[1]
    seeds = np.bincount([fit.split for fit in fits], minlength=design.splits)
    values = np.where(seeds[:, None] > 0, np.zeros(width), np.nan)
    influences = np.zeros((design.splits, design.blocks.max() + 1, width))
    fragile = np.zeros(width, bool)
    for fit, (present, results) in zip(fits, measured, strict=True):
        whole, without = results[-1], results[:-1]
        scale = np.sqrt(1 - 1 / len(present)) / seeds[fit.split]
        values[fit.split] += whole / seeds[fit.split]
        influences[fit.split, present] += scale * np.nan_to_num(known_mean(without) - without)
        fragile |= np.isnan(without).any(axis=0) & ~np.isnan(whole)
    train_score = float(known_mean(np.array([fit.train_score for fit in fits])))
    return Estimate(values, influences, fragile, train_score)
