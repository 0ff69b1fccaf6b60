"""The base of every mmray model: the unchecked methods that a study calls."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from mmray.common.arrays import Array, ArrayTable, Columns, all_finite
from mmray.common.threads import one_thread
from mmray.outcomes.dataset import Dataset


class Model(BaseEstimator, ABC):
    """A study calls `learn` and the methods after it; `fit` and `predict` check, then call them.

    Fitted state is arrays, numbers, text, containers of those and scikit-learn estimators, so
    that a model can be saved without pickle. Random numbers come from `random_state` alone.
    """

    kind: ClassVar[str]
    """The kind of outcome that the model is for."""
    reads_categories: ClassVar[bool] = False
    """Whether categories arrive as level numbers rather than one column per level."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on `X`, (rows, features), and the outcome `y`."""
        train = self._checked_training(X, y)
        with one_thread(train.X.size):
            return self.learn(train)

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return self.importance()

    @abstractmethod
    def learn(self, train: Dataset) -> Self:
        """Fit on finite values. Never writes to them, and copes with a class that has no row."""

    @abstractmethod
    def predictions(self, X: Array) -> Array:
        """Return (rows, outputs), as the outcome defines them. No row depends on another."""

    @abstractmethod
    def importance(self) -> Array:
        """Return one number per column, on the scale that the method is known by."""

    def evidence(self) -> Array:
        """Return `importance` with its magnitude kept, to compare with fits on permuted labels."""
        return self.importance()

    def in_sample(self, X: Array) -> Array:
        """Return the predictions for the training rows `X`, which a fit may have already. Rows that
        were synthesised for the fit may be missing from `X`."""
        return self.predictions(X)

    def left_out(self) -> Array | None:
        """Return each training row's prediction by a fit to other rows, or None unless the model
        has them without refitting. An ensemble takes them in place of inner folds."""
        return None

    def centre_calls(self, X: Array) -> Self:
        """Set the cut-off from the training rows `X`. Only a classifier has one."""
        return self

    def verdicts(self, X: Array, predictions: Array) -> Array:
        """Return (rows, outputs) booleans that mark the calls. Only a classifier makes any."""
        return np.zeros(predictions.shape, bool)

    def answers(self, X: Array) -> tuple[Array, Array]:
        """Return the predictions and the verdicts."""
        predictions = self.predictions(X)
        return predictions, self.verdicts(X, predictions)

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        """Return (candidates, rows, outputs) predictions for `X` under each set of parameters.

        Leaves `self` as it is. Models override this where candidates can share work.
        """
        return np.stack([self.varied(c).learn(train).predictions(X) for c in candidates])

    def varied(self, parameters: Mapping[str, Any]) -> Self:
        """Return a copy with other parameters, without the cost of `clone`."""
        other = object.__new__(type(self))
        other.__dict__ = {**vars(self), **parameters}
        return other

    def seeded(self, seed: int) -> Self:
        """Return a copy to fit, with the seed if it takes one."""
        return self.varied({"random_state": seed} if hasattr(self, "random_state") else {})

    def attributions(self, X: Array, y: Array) -> Array | None:
        """Return (rows, columns): each value's contribution to the prediction, which is that of the
        case class or, of several, the row's own class `y`. None if no single row is explained."""
        return None

    def class_importance(self) -> Array | None:
        """Return (classes, columns), for a model that has it without `attributions`."""
        return None

    def details(self) -> dict[str, ArrayTable]:
        """Return further named tables about the fit, which a study adds to its results."""
        return {}

    def row_details(self, X: Array) -> dict[str, ArrayTable]:
        """Return further named tables about scored rows. The column `row` is a position in `X`."""
        return {}

    @abstractmethod
    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset: ...

    def _columns(self) -> Columns:
        names = getattr(self, "feature_names_in_", None)
        return _unnamed_columns(self.n_features_in_) if names is None else Columns.of(names)

    def _checked(self, X: ArrayLike) -> Array:
        values = self._ready(X)
        if values is not None and values.shape[1] == getattr(self, "n_features_in_", None):
            return values
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, order="C", reset=False)

    def _ready(self, X: ArrayLike) -> Array | None:
        """`X`, if scikit-learn's checks would pass it as it is. They outweigh a small fit."""
        if type(X) is not np.ndarray or hasattr(self, "feature_names_in_"):
            return None
        shaped = X.dtype == np.float64 and X.ndim == 2 and X.size and X.flags.c_contiguous
        return X if shaped and all_finite(X) else None


@lru_cache(maxsize=4)
def _unnamed_columns(count: int) -> Columns:
    return Columns.of([f"x{j}" for j in range(count)])
