"""The columns of a saved model's predictions, for each kind of outcome.

`scores` puts predictions on a scale where a bias has the same size anywhere. `noise` is how much
scores vary among samples with the same truth, and `tolerance` the largest bias that leaves the
results about as right as they were in the run.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.fitting.cutoffs import called
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import outer_quantile

COVERAGE = 0.9
_HARMLESS = 0.25
"""A bias of this many standard deviations lowers a specificity of 0.90 to 0.85."""
_CALLS_LOST = 0.05
_LEAST_PROBABILITY = 1e-6


class Output:
    """By default, the score is the first prediction and the model's own calls stand."""

    noise: float
    tolerance: float

    @staticmethod
    def scores(predictions: Array) -> Array:
        return predictions[:, :1]

    def verdicts(self, predictions: Array, own: Array) -> Array:
        return own

    def columns(self, outcome: Outcome, predictions: Array, verdicts: Array) -> ArrayTable:
        return outcome.predicted(predictions, verdicts)


@dataclass(frozen=True)
class Calls(Output):
    """Classes. Above a `cutoff` a sample is a case; where that is NaN, the model decides."""

    noise: float
    tolerance: float
    cutoff: float = np.nan

    @classmethod
    def of(cls, y: Array, held_out: Array, cutoff: float, own_cutoff: float) -> Self:
        """`held_out` are test predictions of the classes `y`."""
        scores = cls.scores(held_out)
        means = np.array([scores[y == k].mean(axis=0) for k in np.unique(y)])
        noise = float(np.sqrt(np.mean((scores - means[np.unique(y).searchsorted(y)]) ** 2)))
        tolerance = _HARMLESS * noise
        if np.isfinite(at := own_cutoff if np.isnan(cutoff) else cutoff):
            # Well separated classes can bear more: the bias that costs a class 5% of its calls.
            above = scores[:, 1] - cls.scores(np.array([[1 - at, at]]))[0, 1]
            margins = [side * above[y == k] for k, side in enumerate((-1, 1)) if np.any(y == k)]
            lost = [np.quantile(m, min(np.mean(m < 0) + _CALLS_LOST, 1)) for m in margins]
            tolerance = max(tolerance, min(*lost, 2 * noise))
        return cls(noise, float(tolerance), cutoff)

    @staticmethod
    def scores(predictions: Array) -> Array:
        logs = np.log(predictions + _LEAST_PROBABILITY)
        return logs - logs.mean(axis=1, keepdims=True)

    def verdicts(self, predictions: Array, own: Array) -> Array:
        return own if np.isnan(self.cutoff) else called(predictions, self.cutoff)


@dataclass(frozen=True)
class Values(Output):
    """A continuous outcome. The truth lies from `below` to `above` the prediction in 90%."""

    noise: float
    tolerance: float
    below: float
    above: float

    @classmethod
    def of(cls, y: Array, held_out: Array, subjects: int) -> Self:
        """The interval is that of the test residuals, widened for the number of `subjects`."""
        residuals, tail = y - held_out, (1 - COVERAGE) / 2
        below, above = (s * outer_quantile(s * residuals, tail, subjects) for s in (1, -1))
        noise = float(residuals.std())
        return cls(noise, _HARMLESS * noise, below, above)

    def columns(self, outcome: Outcome, predictions: Array, verdicts: Array) -> ArrayTable:
        value = predictions[:, 0]
        return {"predicted": value, "low": value + self.below, "high": value + self.above}


@dataclass(frozen=True)
class Risks(Output):
    """Survival. Scores are log hazard ratios; log times vary by 1.28 about a known one."""

    noise: float = 1.28
    tolerance: float = _HARMLESS
