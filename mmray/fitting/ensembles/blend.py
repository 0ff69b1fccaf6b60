"""The standard protocol's ensemble: a calibrated, weighted pool of its members' log odds."""

from typing import Self

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.fitting.ensembles.combiner import Combiner
from mmray.fitting.ensembles.pooling import pooled_weights
from mmray.models.base import most_gained
from mmray.models.members.member import from_logits
from mmray.outcomes.dataset import Dataset

# No member is believed to be surer than this, so one confident mistake cannot decide a row.
LEAST_PROBABILITY = 1e-4


class Blend(Combiner):
    """A logarithmic opinion pool (Heskes, 1998), fitted to out-of-fold probabilities.

    The blend's log odds are the training prior's plus a weighted sum of each member's departure
    from it. `pooled_weights` describes the weights and `spread`.
    """

    def __init__(self, spread: float = 0.3) -> None:
        self.spread = spread

    def learn(self, train: Dataset) -> Self:
        self.prior_ = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
        self._meet(train)
        truth = np.eye(train.n_classes)[train.y]

        def likelihood(weights: Array, opinions: Array) -> tuple[float, Array, Array]:
            pooled = self._pooled(weights, opinions)
            centred = opinions - (opinions * pooled).sum(axis=2, keepdims=True)
            curve = np.tensordot(centred * pooled, centred, ([1, 2], [1, 2]))
            return np.log(pooled[truth > 0]).sum(), np.tensordot(opinions, truth - pooled), curve

        opinions = self._opinions(train.X)
        self.weights_ = pooled_weights(train, self.members_, opinions, likelihood, self.spread)
        return self

    def probabilities(self, X: Array) -> Array:
        return self._pooled(self.weights_, self._opinions(X))

    def decide(self, probabilities: Array) -> Array:
        return most_gained(probabilities, self.prior_)

    def details(self) -> dict[str, ArrayTable]:
        return {"blend_weights": {"member": self.members_, "weight": self.weights_}}

    def _opinions(self, X: Array) -> Array:
        """(members, rows, classes): log probability over the prior."""
        return np.log((self._by_member(X) + LEAST_PROBABILITY) / (self.prior_ + LEAST_PROBABILITY))

    def _pooled(self, weights: Array, opinions: Array) -> Array:
        with np.errstate(divide="ignore"):
            return from_logits(np.log(self.prior_) + np.tensordot(weights, opinions, 1))
