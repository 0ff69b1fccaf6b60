"""The base of mmray's regressors."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from mmray.common.arrays import Array
from mmray.models.scorer import Scorer
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.dataset import Dataset


class Regressor(RegressorMixin, Scorer):
    """A prediction is the training mean, `mean_`, plus the score. `sd_` is the training SD."""

    kind = Continuous.kind

    def predictions(self, X: Array) -> Array:
        return (self.mean_ + self.scores(X))[:, None]

    @abstractmethod
    def _fit(self, train: Dataset, centred: Array) -> None:
        """Fit the scores to the `centred` outcome."""

    def _varies(self, y: Array) -> bool:
        return bool(np.ptp(y) > 0)

    def _learn(self, train: Dataset) -> None:
        self.mean_, self.sd_ = float(train.y.mean()), float(train.y.std())
        if not self.blind_:
            self._fit(train, train.y - self.mean_)

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        return Dataset(*self._checked_numbers(X, y, axes=1), Continuous("y"), self._columns())
