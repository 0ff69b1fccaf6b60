"""The base of mmray's classifiers: scikit-learn's interface around unchecked methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mmray.common.arrays import Array, Columns, Table, all_finite
from mmray.common.errors import InputError
from mmray.common.threads import one_thread
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A study calls `learn` and the methods after it; `fit` and `predict` check, then call them.

    Fitted state is arrays, numbers, text, containers of those and scikit-learn estimators, so
    that a model can be saved without pickle. Random numbers come from `random_state` alone.
    """

    reads_categories: ClassVar[bool] = False
    """Whether categories arrive as level numbers rather than one column per level."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on `X`, (rows, features), and the labels `y`."""
        train = self._checked_training(X, y)
        with one_thread(train.X.size):
            return self.learn(train)

    def predict_proba(self, X: ArrayLike) -> Array:
        """A probability per row and class, in the order of `classes_`."""
        return self.probabilities(self._checked(X))

    def predict(self, X: ArrayLike) -> Array:
        """A label per row."""
        positions = self.decide(self.predict_proba(X))
        return self.classes_[positions]

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return self.importance()

    @abstractmethod
    def learn(self, train: Dataset) -> Self:
        """Fit on finite values. Never writes to them, and copes with a class that has no row."""

    @abstractmethod
    def probabilities(self, X: Array) -> Array:
        """(rows, classes), each row summing to one and depending on no other row."""

    @abstractmethod
    def importance(self) -> Array:
        """One number per column, on the scale that the method is known by."""

    def evidence(self) -> Array:
        """`importance` with its magnitude kept, to be compared with fits on permuted labels."""
        return self.importance()

    def decide(self, probabilities: Array) -> Array:
        """Return the position of each row's class: the most probable, or after `centre_calls`
        the one that has gained most on its usual probability."""
        usual = getattr(self, "usual_", None)
        return probabilities.argmax(axis=1) if usual is None else most_gained(probabilities, usual)

    def centre_calls(self, X: Array) -> Self:
        """Put the cut-off at the mean probabilities of the training rows `X`, unless the model
        has a rule of its own. Shrunken probabilities would else all call the largest class."""
        if type(self).decide is Classifier.decide:
            self.usual_ = self.probabilities(X).mean(axis=0)
        return self

    def verdicts(self, X: Array, probabilities: Array) -> Array:
        """(rows, classes) booleans: the classes that claim each row. Usually exactly one."""
        return self.decide(probabilities)[:, None] == np.arange(probabilities.shape[1])

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        """(candidates, rows, classes): the probabilities for `X` under each set of parameters.

        Leaves `self` as it is. Models override this where candidates can share work.
        """
        return np.stack([self.varied(c).learn(train).probabilities(X) for c in candidates])

    def varied(self, parameters: Mapping[str, Any]) -> Self:
        """A copy with other parameters, without the cost of `clone`."""
        other = object.__new__(type(self))
        other.__dict__ = {**vars(self), **parameters}
        return other

    def seeded(self, seed: int) -> Self:
        """A copy to fit, with the seed if it takes one."""
        return self.varied({"random_state": seed} if hasattr(self, "random_state") else {})

    def attributions(self, X: Array, y: Array) -> Array | None:
        """(rows, columns): what each value adds to the case class, or with more than two classes
        to the row's own class `y`. None where the model explains no single row."""
        return None

    def class_importance(self) -> Array | None:
        """(classes, columns), for a model that has it without `attributions`."""
        return None

    def details(self) -> dict[str, Table]:
        """Further named tables about the fit, which a study adds to its results."""
        return {}

    def row_details(self, X: Array) -> dict[str, Table]:
        """Further named tables about scored rows. The column `row` is a position in `X`."""
        return {}

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        values, labels = self._ready(X), y
        if values is not None and _plain_labels(y, len(values)):
            self.n_features_in_ = values.shape[1]
        else:
            values, labels = validate_data(self, X, y, dtype=np.float64, order="C")
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y holds one class, {self.classes_[0]!r}; at least two are needed.")
        names = getattr(self, "feature_names_in_", None)
        columns = _unnamed_columns(values.shape[1]) if names is None else Columns.of(names)
        return Dataset(values, codes, Classes(tuple(map(str, self.classes_))), columns)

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


def at_least_one(name: str, value: Any) -> int:
    """A parameter that counts something."""
    if not isinstance(value, int | Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def most_gained(probabilities: Array, prior: Array) -> Array:
    """The class that has gained most on its share of the training rows, which weighs sensitivity
    and specificity alike."""
    return (probabilities / np.where(prior > 0, prior, 1)).argmax(axis=-1)


def _plain_labels(y: ArrayLike, rows: int) -> bool:
    return type(y) is np.ndarray and y.shape == (rows,) and y.dtype.kind in "biuU"


@lru_cache(maxsize=4)
def _unnamed_columns(count: int) -> Columns:
    return Columns.of([f"x{j}" for j in range(count)])
