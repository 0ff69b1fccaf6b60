"""The base class of the preprocessing steps."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile

_INPUT: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


class Step(TransformerMixin, BaseEstimator, ABC):
    """A study calls `learn` and `apply`; `fit` and `transform` check their input first.

    A step never reads a label, never writes to its input, and passes gaps (NaN) on.
    """

    suits_indicators: ClassVar[bool] = False
    """Whether the step also applies to the 0/1 columns that stand for categories."""
    mixes_columns: ClassVar[bool] = False
    """Whether one feature's result depends on other columns."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        values = validate_data(self, X, **_INPUT)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        self.columns_ = self.learn(Profile(values), Columns.of(names))
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return self.apply(validate_data(self, X, reset=False, **_INPUT))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return self.columns_.names

    @abstractmethod
    def learn(self, train: Profile, columns: Columns) -> Columns:
        """Fit on training rows, and say what the columns of the output are."""

    @abstractmethod
    def apply(self, X: Array) -> Array:
        """Transform rows, each independently of the others. `X` itself if nothing changes."""

    def for_logged(self) -> "Step | None":
        """Return the step that replaces this one when the values are logarithms already."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
