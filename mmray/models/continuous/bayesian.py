"""The Gaussian process and the spike and slab, fitted to the outcome's own values."""

from abc import abstractmethod

import numpy as np

from mmray.common.arrays import Array
from mmray.models.bayesian.gaussian_process import GaussianProcess
from mmray.models.bayesian.regression import IndicatorRegression
from mmray.models.bayesian.spike_slab import SpikeSlab
from mmray.models.continuous.base import Regressor
from mmray.outcomes.dataset import Dataset


class _Bayesian(Regressor):
    """Runs a classifier's regression on the standardised outcome in place of class indicators."""

    tames_outliers = True

    @abstractmethod
    def _regression(self) -> IndicatorRegression: ...

    def _fit(self, train: Dataset, centred: Array) -> None:
        self.regression_ = own = self._regression()
        own.n_features_in_ = self.n_features_in_
        residuals = own.regress(train.X, centred[:, None] / self.sd_, own.blocks(train))
        if own.leaves_rows_out:
            self.left_out_ = centred - self.sd_ * residuals[:, 0]

    def _scores(self, X: Array) -> Array:
        return self.sd_ * self.regression_.fitted(X)[:, 0]

    def _importance(self) -> Array:
        return np.abs(self.regression_.slopes()[:, 0])


class GaussianProcessRegression(_Bayesian):
    """A smooth function of all columns. `GaussianProcess` describes the method."""

    def __init__(self, curvature: float = 0.1, weigh_blocks: bool = True) -> None:
        self.curvature, self.weigh_blocks = curvature, weigh_blocks

    def _regression(self) -> IndicatorRegression:
        return GaussianProcess(curvature=self.curvature, weigh_blocks=self.weigh_blocks)


class SpikeSlabRegression(_Bayesian):
    """A linear model of a few columns. `SpikeSlab` describes the method."""

    def __init__(
        self, sweeps: int = 250, most_columns: int = 256, random_state: int | None = None
    ) -> None:
        self.sweeps, self.most_columns, self.random_state = sweeps, most_columns, random_state

    def _regression(self) -> IndicatorRegression:
        return SpikeSlab(self.sweeps, self.most_columns, random_state=self.random_state)
