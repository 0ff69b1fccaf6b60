"""Steps for gaps and for values below detection."""

from typing import Literal

import numpy as np

from mmray.common.arrays import Array, Columns, all_finite
from mmray.preprocess.profile import Profile, medians
from mmray.preprocess.step import Step


class DropMissing(Step):
    """Drop the features that lack `share` or more of their training values.

    With `zeros`, a value below detection counts as lacking too.
    """

    def __init__(self, share: float = 0.3, zeros: bool = False) -> None:
        self.share = share
        self.zeros = zeros

    def learn(self, train: Profile, columns: Columns) -> Columns:
        lacking = train.gaps + (train.X == 0).sum(axis=0) if self.zeros else train.gaps
        self.kept_ = None
        if not np.count_nonzero(lacking):
            return columns
        self.kept_ = np.flatnonzero(lacking / len(train.X) < self.share)
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        return X if self.kept_ is None else X.take(self.kept_, axis=1)


class Impute(Step):
    """Fill gaps with the training mean, median or minimum."""

    def __init__(self, statistic: Literal["mean", "median", "minimum"] = "mean") -> None:
        self.statistic = statistic

    def learn(self, train: Profile, columns: Columns) -> Columns:
        fill = medians(train.X) if self.statistic == "median" else getattr(train, self.statistic)
        self.fill_ = np.where(np.isfinite(fill), fill, 0.0)
        return columns

    def apply(self, X: Array) -> Array:
        return X if all_finite(X) else np.where(np.isnan(X), self.fill_, X)


class FifthMinimum(Step):
    """Zeros and gaps become a fifth of the least positive training value.

    In a feature with negative values zero is an ordinary value, and gaps become its minimum.
    """

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.signed_ = train.minimum < 0
        fill = np.where(self.signed_, train.minimum, train.least_positive / 5)
        self.fill_ = np.where(np.isfinite(fill), fill, 0.0)
        return columns

    def apply(self, X: Array) -> Array:
        measured = np.where(self.signed_, -np.inf, 0.0) < X
        return X if measured.all() else np.where(measured, X, self.fill_)

    def for_logged(self) -> Step:
        return Impute("minimum")


class Complete(Step):
    """Always last: drop what is constant in training, and fill any gap left with the mean."""

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.fill_, self.kept_ = train.mean, None
        if np.count_nonzero(train.sd) == len(columns):
            return columns
        self.kept_ = np.flatnonzero(train.sd)
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        X = X if all_finite(X) else np.where(np.isfinite(X), X, self.fill_)
        return np.ascontiguousarray(X) if self.kept_ is None else X.take(self.kept_, axis=1)
