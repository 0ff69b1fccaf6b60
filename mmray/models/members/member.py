"""The members' base class, which handles absent classes and lets candidates share work."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from mmray.common.arrays import Array, contrasted
from mmray.common.errors import InputError
from mmray.models.base import Classifier
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset

T = TypeVar("T")


class Reusable(dict[Hashable, Any]):
    """Results on one set of training rows that later candidates may use again."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self:
            self[key] = make()
        return self[key]


class Member(Classifier):
    """Subclasses see at least one column and two classes, each class with a row."""

    def learn(self, train: Dataset) -> Self:
        return self._learn(train, Reusable())

    def probabilities(self, X: Array) -> Array:
        if self.blind_:
            return np.tile(self.prior_, (len(X), 1))
        return self._of_every_class(self._probabilities(X))

    def _of_every_class(self, known: Array) -> Array:
        """Return the probabilities with a column of zeros for each class that had no row."""
        if known.shape[1] == len(self.prior_):
            return known
        every = np.zeros((len(known), len(self.prior_)))
        every[:, self.prior_ > 0] = known
        return every

    def importance(self) -> Array:
        return np.zeros(self.n_features_in_) if self.blind_ else self._importance()

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        models, shared = [self.varied(candidate) for candidate in candidates], Reusable()
        found = np.empty((len(models), len(X), train.n_classes))
        for position in sorted(range(len(models)), key=lambda i: models[i]._turn()):
            found[position] = models[position]._learn(train, shared).probabilities(X)
        return found

    def _learn(self, train: Dataset, shared: Reusable) -> Self:
        self.prior_, present = shared.once("classes", lambda: _present_classes(train))
        self.n_features_in_ = train.X.shape[1]
        self.blind_ = present.n_classes < 2 or self.n_features_in_ == 0
        if not self.blind_:
            self._fit(present, shared)
        return self

    def _require(self, holds: bool, parameter: str, rule: str) -> None:
        if not holds:
            value = getattr(self, parameter)
            raise InputError(f"{type(self).__name__}: {parameter} must be {rule}, not {value!r}.")

    def _turn(self) -> float:
        """Candidates are fitted in rising order of this, so that each can build on the last."""
        return 0.0

    @abstractmethod
    def _fit(self, train: Dataset, shared: Reusable) -> None: ...

    @abstractmethod
    def _probabilities(self, X: Array) -> Array: ...

    @abstractmethod
    def _importance(self) -> Array: ...


def class_indicators(train: Dataset) -> Array:
    """(outputs, rows) of 0 and 1: one output for two classes, otherwise one per class."""
    outputs = np.array(contrasted(train.n_classes))
    return (train.y == outputs[:, None]).astype(np.float64)


def from_logits(logits: Array) -> Array:
    """Probabilities from (rows, outputs), a single output being the log-odds of the case."""
    if logits.shape[1] == 1:
        return 1 / (1 + np.exp(np.minimum(logits * _SIDES, 700)))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


_SIDES = np.array([1.0, -1.0])


def _present_classes(train: Dataset) -> tuple[Array, Dataset]:
    prior = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
    if prior.all():
        return prior, train
    present = np.flatnonzero(prior)
    names = Classes(tuple(train.classes[k] for k in present))
    return prior, Dataset(
        train.X, present.searchsorted(train.y), names, train.columns, train.groups
    )
