"""A shift along the very direction in which two classes differ.

Such a shift moves a batch's mean as another mix of classes would. But a batch of one class is
narrower in that direction than a mixed one, so its spread can contradict its mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array

_FEWEST_ROWS = 20
_CONTRADICTION, _WRONG_SPREAD = 12.0, 4.0
"""Chi-squared statistics: of the mean and the spread together, and of the spread alone."""


@dataclass(frozen=True)
class Mixture:
    """Each class's mean, variance, kurtosis and number of subjects along the `direction`.

    `of_batches` is the variance that training's batches add, which a new table may or may not have.
    """

    direction: Array
    means: Array
    variances: Array
    kurtoses: Array
    subjects: Array
    of_batches: float

    @classmethod
    def of(
        cls, values: Array, y: Array, direction: Array, repeats: float, batch_effects: Array
    ) -> Self | None:
        """None if the classes `y` are too small, or do not differ in the (rows, inputs) values."""
        places = along(values, direction)
        parts = [places[(y == k) & ~np.isnan(places)] for k in (0, 1)]
        if min(map(len, parts)) < _FEWEST_ROWS / 2:
            return None
        moments = [[p.mean(), p.var(ddof=1), _kurtosis(p), len(p) / repeats] for p in parts]
        means, variances, kurtoses, subjects = np.transpose(moments)
        of_batches = float(along(batch_effects, direction).var())
        return cls(direction, means, variances, kurtoses, subjects, of_batches)

    def contradicts(self, values: Array, repeats: float) -> bool:
        """Return whether no mix of the classes has both the mean and the spread of the rows."""
        places = along(values, self.direction)
        subjects = len(places := places[~np.isnan(places)]) / repeats
        if subjects < _FEWEST_ROWS or not (self.variances > 0).all() or not places.var() > 0:
            return False
        shares = np.linspace([1, 0], [0, 1], 201)
        within, between = shares @ self.variances, shares.prod(axis=1) * np.ptp(self.means) ** 2
        mean_error = within / subjects + shares**2 @ (self.variances / self.subjects)
        tails = np.maximum(self.kurtoses, 3) - 1
        spread_error = (max(_kurtosis(places), 3) - 1) / subjects + shares @ (tails / self.subjects)
        of_mean = (places.mean() - shares @ self.means) ** 2 / mean_error
        spread = places.var(ddof=1)
        nearest = np.clip(spread, within + between, within + between + self.of_batches)
        of_spread = np.log(spread / nearest) ** 2 / spread_error
        best = np.argmin(of_mean + of_spread)
        return of_mean[best] + of_spread[best] > _CONTRADICTION and of_spread[best] > _WRONG_SPREAD


def along(values: Array, direction: Array) -> Array:
    """Return each row as a multiple of `direction`, or NaN if it lacks most of what counts."""
    known = ~np.isnan(values)
    weights, whole = known @ direction**2, direction @ direction
    return np.where(known, values, 0) @ direction / np.where(weights > whole / 2, weights, np.nan)


def _kurtosis(values: Array) -> float:
    return float(np.mean((values - values.mean()) ** 4) / max(values.var() ** 2, 1e-300))
