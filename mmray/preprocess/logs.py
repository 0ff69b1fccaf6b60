"""Logarithms that stay finite."""

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step


class Log(Step):
    """The logarithm, with values held above a fifth of the least positive training value.

    A feature with negative training values gets the inverse hyperbolic sine instead, which is
    linear near zero and logarithmic far from it.
    """

    def __init__(self, base: float = 10.0) -> None:
        self.base = base

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.floor_ = np.where(np.isfinite(train.least_positive), train.least_positive / 5, 1.0)
        self.signed_ = np.flatnonzero(train.minimum < 0)
        spread = Profile(train.X.take(self.signed_, axis=1)).sd
        self.width_ = np.where(spread > 0, spread, 1.0)
        return columns

    def apply(self, X: Array) -> Array:
        logs = np.maximum(X, self.floor_)
        np.log(logs, out=logs)
        if len(self.signed_):
            logs[:, self.signed_] = np.arcsinh(X[:, self.signed_] / self.width_)
        logs *= 1 / np.log(self.base)
        return logs

    def for_logged(self) -> None:
        return None
