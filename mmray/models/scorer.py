"""The base of the models that give each row one number: a value, or a risk."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from mmray.common.arrays import Array, all_finite
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset


class Scorer(Model):
    """Subclasses see at least one column that varies, and an outcome that does."""

    left_out_: Array | None = None
    """Each training row's score by a fit to the other rows, where the fit gives them."""

    def learn(self, train: Dataset) -> Self:
        self.n_features_in_ = train.X.shape[1]
        self.blind_ = not (train.X[0] != train.X).any() or not self._varies(train.y)
        self._learn(train)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return each row's value, or its risk as a log hazard ratio."""
        return self.predictions(self._checked(X))[:, 0]

    def predictions(self, X: Array) -> Array:
        return self._outputs(self.scores(X))

    def left_out(self) -> Array | None:
        return None if self.blind_ or self.left_out_ is None else self._outputs(self.left_out_)

    def importance(self) -> Array:
        return np.zeros(self.n_features_in_) if self.blind_ else self._importance()

    def scores(self, X: Array) -> Array:
        """Return one number per row, centred on the training rows."""
        return np.zeros(len(X)) if self.blind_ else self._scores(X)

    def _checked_numbers(self, X: ArrayLike, y: ArrayLike, axes: int) -> tuple[Array, Array]:
        """Return `X` and `y` as finite numbers. scikit-learn's checks outweigh a small fit."""
        values = self._ready(X)
        if values is not None and type(y) is np.ndarray and y.dtype == np.float64:
            self.n_features_in_ = values.shape[1]
            if y.ndim == axes and len(y) == len(values) and all_finite(y):
                return values, y
        values, y = validate_data(
            self, X, y, dtype=np.float64, order="C", y_numeric=True, multi_output=axes > 1
        )
        return values, np.asarray(y, np.float64)

    @abstractmethod
    def _outputs(self, scores: Array) -> Array:
        """Return the (rows, outputs) predictions that the scores stand for."""

    @abstractmethod
    def _varies(self, y: Array) -> bool: ...

    @abstractmethod
    def _learn(self, train: Dataset) -> None: ...

    @abstractmethod
    def _scores(self, X: Array) -> Array: ...

    @abstractmethod
    def _importance(self) -> Array: ...


class LinearScorer(Scorer):
    """The score is `(X - centre_) @ coefficients_`. Importance is a coefficient's size per SD."""

    coefficients_: Array

    def attributions(self, X: Array, y: Array) -> Array:
        """Return exact SHAP values, the model being linear."""
        return np.zeros(X.shape) if self.blind_ else (X - self.centre_) * self.coefficients_

    def _centred(self, X: Array) -> Array:
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        self.spread_ = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        return centred

    def _scores(self, X: Array) -> Array:
        return X @ self.coefficients_ - self.centre_ @ self.coefficients_

    def _importance(self) -> Array:
        return np.abs(self.coefficients_) * self.spread_
