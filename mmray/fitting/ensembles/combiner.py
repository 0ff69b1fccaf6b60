"""The base class of the combiners."""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.base import Classifier
from mmray.outcomes.dataset import Dataset


class Combiner(Classifier):
    """`X` is the members' probabilities side by side, out-of-fold ones to learn from, and
    `columns.blocks` names the member. `weights_` is each member's say; at 0 it is never read."""

    weights_: Array

    def _meet(self, train: Dataset) -> None:
        self.n_classes_ = train.n_classes
        self.members_ = train.columns.blocks[:: train.n_classes].astype(str)

    def _by_member(self, X: Array) -> Array:
        """(members, rows, classes)."""
        return X.reshape(len(X), len(self.members_), self.n_classes_).transpose(1, 0, 2)

    def _merits(self, metric: str, train: Dataset) -> Array:
        return train.outcome.merits(metric, train.y, self._by_member(train.X))

    def importance(self) -> Array:
        return np.repeat(self.weights_ / self.n_classes_, self.n_classes_)
