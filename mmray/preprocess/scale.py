"""Centring and scaling of each feature."""

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.compiled import njit
from mmray.preprocess.profile import MATRIX, VECTOR, Profile
from mmray.preprocess.step import Step


class Scale(Step):
    """Centre, and divide by the standard deviation to a `power`: 1 autoscales, 0.5 is Pareto."""

    suits_indicators = True

    def __init__(self, power: float = 1.0) -> None:
        self.power = power

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.mean_ = train.mean
        self.factor_ = 1 / np.where(train.sd > 0, train.sd, np.inf) ** self.power
        return columns

    def apply(self, X: Array) -> Array:
        return _scaled(np.ascontiguousarray(X), self.mean_, self.factor_)


@njit((MATRIX, VECTOR, VECTOR), cache=True)
def _scaled(X: Array, mean: Array, factor: Array) -> Array:
    scaled = np.empty(X.shape)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            scaled[i, j] = (X[i, j] - mean[j]) * factor[j]
    return scaled
