"""The standard protocol's ensemble: a calibrated, weighted pool of its members' log odds."""

from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from scipy.special import softmax

from mmray.common.arrays import Array, Table
from mmray.fitting.ensembles.combiner import Combiner
from mmray.models.base import most_gained
from mmray.models.members.member import from_logits
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import ON_BLOCK

# No member is believed to be surer than this, so one confident mistake cannot decide a row.
LEAST_PROBABILITY = 1e-4
# The weights add up to at least this, so that a blend of useless members still ranks rows.
LEAST_TOTAL = 0.05
TOTAL_SD = 1.0
NEWTON_STEPS = 25


class Blend(Combiner):
    """A logarithmic opinion pool (Heskes, 1998), fitted to out-of-fold probabilities.

    The blend's log odds are the training prior's plus a weighted sum of each member's departure
    from it. The weights are not negative and maximise the penalised likelihood: their total
    calibrates the probabilities, and `spread` is the prior standard deviation of a weight about
    the mean weight. That prior would lend weight to a useless block, so under late fusion the
    weights are averaged, by likelihood, with those of pools that leave blocks out.
    """

    def __init__(self, spread: float = 0.3) -> None:
        self.spread = spread

    def learn(self, train: Dataset) -> Self:
        self.prior_ = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
        self._meet(train)
        opinions, truth = self._opinions(train.X), np.eye(train.n_classes)[train.y]
        # Rows of one group are not separate evidence.
        worth = 1.0 if train.groups is None else len(np.unique(train.groups)) / len(train.y)
        pools = _pools(self.members_)
        weights, likelihoods = np.zeros(pools.shape), np.zeros(len(pools))
        for at, pool in enumerate(pools):
            weights[at, pool] = self._best_weights(opinions[pool], truth, worth)
            likelihoods[at] = worth * np.log(self._pooled(weights[at], opinions)[truth > 0]).sum()
        self.weights_ = softmax(likelihoods) @ weights
        return self

    def _best_weights(self, opinions: Array, truth: Array, worth: float) -> Array:
        count = len(opinions)
        mean = np.full((count, count), 1 / count)
        penalty = (np.eye(count) - mean) / self.spread**2 + count * mean / TOTAL_SD**2
        weights = least = np.full(count, LEAST_TOTAL / count)
        for _ in range(NEWTON_STEPS):
            pooled = self._pooled(weights, opinions)
            centred = opinions - (opinions * pooled).sum(axis=2, keepdims=True)
            slope = worth * np.tensordot(opinions, truth - pooled) - penalty @ (weights - 1 / count)
            curve = worth * np.tensordot(centred * pooled, centred, ([1, 2], [1, 2])) + penalty
            previous, weights = weights, least + _bounded_newton(weights - least, slope, curve)
            if np.abs(weights - previous).max() < 1e-4:
                break
        return weights

    def probabilities(self, X: Array) -> Array:
        return self._pooled(self.weights_, self._opinions(X))

    def decide(self, probabilities: Array) -> Array:
        return most_gained(probabilities, self.prior_)

    def details(self) -> dict[str, Table]:
        return {"blend_weights": {"member": self.members_, "weight": self.weights_}}

    def _opinions(self, X: Array) -> Array:
        """(members, rows, classes): log probability over the prior."""
        return np.log((self._by_member(X) + LEAST_PROBABILITY) / (self.prior_ + LEAST_PROBABILITY))

    def _pooled(self, weights: Array, opinions: Array) -> Array:
        with np.errstate(divide="ignore"):
            return from_logits(np.log(self.prior_) + np.tensordot(weights, opinions, 1))


def _pools(members: Array) -> Array:
    """(pools, members) booleans: all blocks, each alone, and all but each."""
    blocks = np.char.partition(members, ON_BLOCK)[:, 2]
    alone = np.unique(blocks)[:, None] == blocks
    pools = np.unique(np.vstack([alone.any(axis=0), alone, ~alone]), axis=0)
    return pools[pools.any(axis=1)]


def _bounded_newton(at: Array, slope: Array, curve: Array) -> Array:
    """The top, among points that are not negative, of the parabola with this slope and curve."""
    root = np.linalg.cholesky(curve)
    return nnls(root.T, root.T @ at + solve_triangular(root, slope, lower=True))[0]
