"""The base of mmray's regressors."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from mmray.common.arrays import Array
from mmray.models.scorer import Scorer
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.dataset import Dataset


class Regressor(RegressorMixin, Scorer):
    """A prediction is the training mean, `mean_`, plus the score. `sd_` is the target's SD."""

    kind = Continuous.kind
    tames_outliers: ClassVar[bool] = False
    """Whether far outliers of the outcome are pulled in before the scores are fitted."""

    def _outputs(self, scores: Array) -> Array:
        return (self.mean_ + scores)[:, None]

    @abstractmethod
    def _fit(self, train: Dataset, centred: Array) -> None:
        """Fit the scores to the `centred` outcome."""

    def _varies(self, y: Array) -> bool:
        return bool(np.ptp(y) > 0)

    def _learn(self, train: Dataset) -> None:
        target = _tamed(train.y) if self.tames_outliers else train.y
        self.mean_, self.sd_ = float(train.y.mean()), float(target.std())
        if not self.blind_:
            self._fit(train, target - target.mean())

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        return Dataset(*self._checked_numbers(X, y, axes=1), Continuous("y"), self._columns())


def _tamed(y: Array) -> Array:
    """Return `y` clipped at Tukey's far fences, or at its outer 5% where that is further out."""
    lowest, low, high, highest = np.quantile(y, [0.05, 0.25, 0.75, 0.95])
    reach = 3 * (high - low)
    return np.clip(y, min(low - reach, lowest), max(high + reach, highest)) if reach else y
