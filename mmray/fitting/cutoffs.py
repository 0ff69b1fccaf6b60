"""The probability above which a sample is called a case, for two classes."""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.base import Classifier
from mmray.models.model import Model
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import outer_quantile


def own_cutoff(model: Model, outcome: Outcome) -> float:
    """Return the cut-off of the model's own rule; NaN unless it tells two classes apart."""
    if not isinstance(model, Classifier) or len(outcome.outputs) != 2:
        return np.nan
    low, high = 0.0, 1.0
    for _ in range(52):
        middle = (low + high) / 2
        is_case = model.decide(np.array([[1 - middle, middle]]))[0]
        low, high = (low, middle) if is_case else (middle, high)
    return low


def cutoff_reaching(metric: str, share: float, case: Array, y: Array, subjects: Array) -> float:
    """Return the cut-off at which new samples should have this `sensitivity` or `specificity`.

    `case` holds test predictions of the case probability, for the classes `y` of `subjects`.
    """
    rows = y == (metric == "sensitivity")
    count = len(np.unique(subjects[rows]))
    if metric == "specificity":
        return -outer_quantile(-case[rows], 1 - share, count)
    return float(np.nextafter(outer_quantile(case[rows], 1 - share, count), -1))


def called(predictions: Array, cutoff: float) -> Array:
    """Return the (rows, 2) verdicts at a cut-off."""
    return (predictions[:, [1]] > cutoff) == np.array([False, True])
