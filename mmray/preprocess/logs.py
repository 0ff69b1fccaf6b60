"""Logarithms that stay finite."""

import numpy as np

from mmray.dataset import Array, Columns
from mmray.preprocess.profile import profile
from mmray.preprocess.step import Step


class Log(Step):
    """The logarithm, with values held above a fifth of the least positive training value.

    A feature with negative training values gets the inverse hyperbolic sine instead, which is
    linear near zero and logarithmic far from it.
    """

    def __init__(self, base: float = 10.0) -> None:
        self.base = base

    def learn(self, X: Array, columns: Columns) -> Columns:
        seen = profile(X)
        self.floor_ = np.where(np.isfinite(seen.least_positive), seen.least_positive / 5, 1.0)
        self.signed_ = np.flatnonzero(seen.minimum < 0)
        self.width_ = np.where(seen.sd > 0, seen.sd, 1.0)[self.signed_]
        return columns

    def apply(self, X: Array) -> Array:
        logs = np.log(np.maximum(X, self.floor_))
        if len(self.signed_):
            logs[:, self.signed_] = np.arcsinh(X[:, self.signed_] / self.width_)
        logs /= np.log(self.base)
        return logs

    def for_logged(self) -> None:
        return None
