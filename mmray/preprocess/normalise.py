"""Steps that divide each sample by a measure of its dilution."""

import numpy as np

from mmray.common.arrays import Array, Columns, all_finite
from mmray.common.errors import InputError, suggest
from mmray.preprocess.profile import Profile, medians
from mmray.preprocess.step import Step


class TotalSum(Step):
    """Divide each sample by the sum of its features."""

    mixes_columns = True

    def learn(self, train: Profile, columns: Columns) -> Columns:
        return columns

    def apply(self, X: Array) -> Array:
        return _divided(X, X.sum(axis=1) if all_finite(X) else np.nansum(X, axis=1))

    def for_logged(self) -> None:
        return None


class ProbabilisticQuotient(Step):
    """Divide each sample by its median quotient to the median training sample.

    Dieterle et al. 2006. Values below detection take no part.
    """

    mixes_columns = True

    def learn(self, train: Profile, columns: Columns) -> Columns:
        reference = medians(_detected(train.X))
        self.reference_ = _detected(reference)
        return columns

    def apply(self, X: Array) -> Array:
        return _divided(X, medians((_detected(X) / self.reference_).T))

    def for_logged(self) -> None:
        return None


class Ratio(Step):
    """Divide every other feature by `reference`, or subtract it where values are `logged`."""

    mixes_columns = True

    def __init__(self, reference: str, logged: bool = False) -> None:
        self.reference = reference
        self.logged = logged

    def learn(self, train: Profile, columns: Columns) -> Columns:
        is_reference = columns.names == self.reference
        if not is_reference.any():
            hint = suggest(self.reference, columns.names)
            raise InputError(f"The reference {self.reference!r} is not in the block. {hint}")
        self.position_, self.others_ = is_reference.argmax(), np.flatnonzero(~is_reference)
        self.floor_ = Profile(train.X[:, is_reference]).least_positive[0] / 5
        return columns.take(self.others_)

    def apply(self, X: Array) -> Array:
        others, reference = X.take(self.others_, axis=1), X[:, [self.position_]]
        return others - reference if self.logged else others / np.maximum(reference, self.floor_)

    def for_logged(self) -> Step:
        return Ratio(self.reference, logged=True)


def _detected(X: Array) -> Array:
    return np.where(X > 0, X, np.nan)


def _divided(X: Array, divisors: Array) -> Array:
    return X / np.where(divisors > 0, divisors, 1.0)[:, None]
