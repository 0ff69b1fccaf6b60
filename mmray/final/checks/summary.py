"""Each input's level, spread, range and gaps in the training samples. It holds no sample's row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array
from mmray.outcomes.dataset import Dataset
from mmray.preprocess.profile import Profile, medians

FAULTS = ("empty", "below detection", "far outside the training range")
FAR = 2.0
"""How many standard deviations a value may lie beyond the middle 98% of the training values."""
_FEWEST_VALUES = 5


@dataclass(frozen=True)
class TrainingSummary:
    """Every array has a value for each input along its last axis.

    `amounts` are seen as logarithms, and their zeros as below detection. `centre` and `spread`
    are on that scale; `spread` is NaN for a category, and for what seldom has a value. `usual`
    bounds the middle 98% of the standardised values. `medians` are each stratum's, as given.
    `gap_rates` bounds the share of empty and of undetected cells in any stratum.
    """

    amounts: Array
    centre: Array
    spread: Array
    usual: Array
    medians: Array
    strata_shares: Array
    gap_rates: Array

    @classmethod
    def of(cls, train: Dataset, logged: Array) -> Self:
        X, columns, strata = train.X, train.columns, train.strata
        lowest, numeric = Profile(X).minimum, ~columns.categorical
        measured = (columns.kinds == "metabolomics") & (lowest >= 0)
        amounts = numeric & ~logged & (measured | (lowest > 0))
        values = Profile(_on_scale(X, amounts))
        known = numeric & (len(X) - values.gaps >= _FEWEST_VALUES) & (values.sd > 0)
        spread = np.where(known, values.sd, np.nan)
        parts = [X[strata == stratum] for stratum in np.unique(strata)]
        middles = np.array([medians(part) for part in parts])
        middles[:, ~numeric] = np.floor(middles[:, ~numeric])
        middles[np.array([np.isnan(part).all(axis=0) for part in parts])] = np.nan
        rates = [[_upper_rate(np.isnan(p)), _upper_rate((p == 0) & amounts)] for p in parts]
        shares = np.array([len(part) for part in parts]) / len(X)
        usual = (middle_range(values.X) - values.mean) / spread
        return cls(amounts, values.mean, spread, usual, middles, shares, np.max(rates, axis=0))

    def standard(self, X: Array) -> Array:
        """Return standardised values, with NaN for gaps and for inputs that have no spread."""
        return (_on_scale(X, self.amounts) - self.centre) / self.spread

    def moved(self, X: Array, by: Array) -> Array:
        """Return the rows with their standardised values raised `by` so much. Gaps stay gaps."""
        if not (step := np.nan_to_num(by * self.spread)).any():
            return X.copy()
        return np.where(self.amounts, X * np.exp(np.where(self.amounts, step, 0)), X + step)

    def faults(self, X: Array, margin: float = FAR, z: Array | None = None) -> Array:
        """Return (FAULTS, rows, inputs) booleans. `z` is `standard(X)`, if that is at hand."""
        z, (low, high) = self.standard(X) if z is None else z, self.usual
        far = (z < low - margin) | (z > high + margin) | ((X < 0) & self.amounts)
        return np.array([np.isnan(X), (X == 0) & self.amounts, far])

    def typical(self, count: int) -> Array:
        """Return simulated rows, drawn about the strata's medians in the strata's shares."""
        strata = self.strata_shares.cumsum().searchsorted((np.arange(count) + 0.5) / count)
        noise = np.random.default_rng(0).normal(0, 0.8, (count, len(self.centre)))
        return self.moved(self.medians[strata], np.clip(noise, *self.usual))


def middle_range(values: Array) -> Array:
    """Return (2, columns): the 1st and the 99th percentile of each column's values."""
    ordered, last = np.sort(values, axis=0), np.sum(~np.isnan(values), axis=0) - 1
    inward = np.round(0.01 * last).astype(int)
    return np.take_along_axis(ordered, np.array([inward, last - inward]), axis=0)


def _on_scale(X: Array, amounts: Array) -> Array:
    return np.where(amounts, np.log(np.where(X > 0, X, np.nan)), X)


def _upper_rate(cells: Array) -> Array:
    """Return a generous bound on each column's rate, which allows for chance and some drift."""
    share = (cells.sum(axis=0) + 1) / (len(cells) + 1)
    return np.minimum(share + 2 * np.sqrt(share * (1 - share) / len(cells)) + 0.1, 1)
