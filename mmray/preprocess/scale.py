"""Centring and scaling of each feature."""

import numpy as np

from mmray.dataset import Array, Columns
from mmray.preprocess.profile import profile
from mmray.preprocess.step import Step


class Scale(Step):
    """Centre, and divide by the standard deviation to a `power`: 1 autoscales, 0.5 is Pareto."""

    suits_indicators = True

    def __init__(self, power: float = 1.0) -> None:
        self.power = power

    def learn(self, X: Array, columns: Columns) -> Columns:
        seen = profile(X)
        self.mean_ = seen.mean
        self.factor_ = 1 / np.where(seen.sd > 0, seen.sd, np.inf) ** self.power
        return columns

    def apply(self, X: Array) -> Array:
        centred = X - self.mean_
        centred *= self.factor_
        return centred
