"""The base of mmray's classifiers: scikit-learn's interface around unchecked methods."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.model import Model
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


class Classifier(ClassifierMixin, Model):
    """A model of classes. A subclass writes `learn`, `probabilities` and `importance`."""

    kind = Classes.kind

    def predict_proba(self, X: ArrayLike) -> Array:
        """A probability per row and class, in the order of `classes_`."""
        return self.probabilities(self._checked(X))

    def predict(self, X: ArrayLike) -> Array:
        """A label per row."""
        positions = self.decide(self.predict_proba(X))
        return self.classes_[positions]

    @abstractmethod
    def probabilities(self, X: Array) -> Array:
        """(rows, classes), each row summing to one and depending on no other row."""

    def predictions(self, X: Array) -> Array:
        return self.probabilities(X)

    def decide(self, probabilities: Array) -> Array:
        """Return the position of each row's class: the most probable, or after `centre_calls`
        the one that has gained most on its usual probability."""
        usual = getattr(self, "usual_", None)
        return probabilities.argmax(axis=1) if usual is None else most_gained(probabilities, usual)

    def centre_calls(self, X: Array) -> Self:
        """Put the cut-off at the mean probabilities of the training rows `X`, unless the model
        has a rule of its own. Shrunken probabilities would else all call the largest class."""
        if type(self).decide is Classifier.decide:
            self.usual_ = self.in_sample(X).mean(axis=0)
        return self

    def verdicts(self, X: Array, probabilities: Array) -> Array:
        """(rows, classes) booleans: the classes that claim each row. Usually exactly one."""
        return self.decide(probabilities)[:, None] == np.arange(probabilities.shape[1])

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
        return Dataset(values, codes, Classes(tuple(map(str, self.classes_))), self._columns())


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
