"""Steps for gaps and for values below detection."""

from typing import Literal

import numpy as np

from mmray.dataset import Array, Columns
from mmray.preprocess.profile import medians, profile
from mmray.preprocess.step import Step


class DropMissing(Step):
    """Drop the features that lack `share` or more of their training values.

    With `zeros`, a value below detection counts as lacking too.
    """

    def __init__(self, share: float = 0.3, zeros: bool = False) -> None:
        self.share = share
        self.zeros = zeros

    def learn(self, X: Array, columns: Columns) -> Columns:
        lacking = np.isnan(X) | (X == 0) if self.zeros else np.isnan(X)
        self.kept_ = None
        if not lacking.any():
            return columns
        self.kept_ = np.flatnonzero(lacking.mean(axis=0) < self.share)
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        return X if self.kept_ is None else X.take(self.kept_, axis=1)


class Impute(Step):
    """Fill gaps with the training mean, median or minimum."""

    def __init__(self, statistic: Literal["mean", "median", "minimum"] = "mean") -> None:
        self.statistic = statistic

    def learn(self, X: Array, columns: Columns) -> Columns:
        fill = medians(X) if self.statistic == "median" else getattr(profile(X), self.statistic)
        self.fill_ = np.where(np.isfinite(fill), fill, 0.0)
        return columns

    def apply(self, X: Array) -> Array:
        return _filled(X, np.isnan(X), self.fill_)


class FifthMinimum(Step):
    """Zeros and gaps become a fifth of the least positive training value.

    In a feature with negative values zero is an ordinary value, and gaps become its minimum.
    """

    def learn(self, X: Array, columns: Columns) -> Columns:
        seen = profile(X)
        self.signed_ = seen.minimum < 0
        fill = np.where(self.signed_, seen.minimum, seen.least_positive / 5)
        self.fill_ = np.where(np.isfinite(fill), fill, 0.0)
        return columns

    def apply(self, X: Array) -> Array:
        return _filled(X, np.isnan(X) | ((X <= 0) & ~self.signed_), self.fill_)

    def for_logged(self) -> Step:
        return Impute("minimum")


class Complete(Step):
    """Always last: drop what is constant in training, and fill any gap left with the mean."""

    def learn(self, X: Array, columns: Columns) -> Columns:
        seen = profile(X)
        self.fill_, self.kept_ = seen.mean, None
        if seen.sd.all():
            return columns
        self.kept_ = np.flatnonzero(seen.sd)
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        X = _filled(X, ~np.isfinite(X), self.fill_)
        return np.ascontiguousarray(X) if self.kept_ is None else X.take(self.kept_, axis=1)


def _filled(X: Array, gaps: Array, fill: Array) -> Array:
    return np.where(gaps, fill, X) if gaps.any() else X
