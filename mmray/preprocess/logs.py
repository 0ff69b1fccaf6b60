"""Logarithms that stay finite, and telling whether they were taken already."""

import numpy as np

from mmray.dataset import Array, Columns
from mmray.preprocess.profile import medians, profile
from mmray.preprocess.step import Step

_LARGEST_LOGARITHM = 40.0  # log2 of 1e12, above any instrument's counts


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


def looks_logged(X: Array) -> bool:
    """Whether a block of measurements is on a logarithmic or a centred scale.

    Amounts are skewed to the right, by about three times their coefficient of variation, and
    seldom negative. Logarithms are small and close to symmetric.
    """
    seen = profile(X)
    if not seen.sd.any() or seen.maximum.max() > _LARGEST_LOGARITHM:
        return False
    if (X < 0).mean() > 0.1:
        return True
    detected = np.where(X > 0, X, np.nan)
    amounts = profile(detected)
    usable = (amounts.sd > 0) & (amounts.present >= 10)
    if not usable.any():
        return False
    mean, sd = amounts.mean[usable], amounts.sd[usable]
    standard = (detected[:, usable] - mean) / sd
    skew = profile(standard * standard * standard).mean
    return bool(medians((skew - sd / mean)[:, None])[0] < 0)
