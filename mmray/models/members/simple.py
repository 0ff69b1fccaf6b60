"""Members that need no optimiser."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.models.members.member import Member, Reusable, from_logits
from mmray.outcomes.dataset import Dataset

_TILE = 512
"""Rows on each side of a product that stays in the cache."""


class NaiveBayes(Member):
    """Gaussian naive Bayes. Importance is the mean Kullback-Leibler divergence between classes."""

    def __init__(self, var_smoothing: float = 1e-9) -> None:
        self.var_smoothing = var_smoothing

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._require(self.var_smoothing > 0, "var_smoothing", "above 0")
        shares, self.theta_, variances, widest = shared.once("moments", lambda: _moments(train))
        self.var_ = variances + self.var_smoothing * widest
        self.offset_ = np.log(shares) - np.log(self.var_).sum(axis=1) / 2

    def _probabilities(self, X: Array) -> Array:
        pairs = zip(self.theta_, self.var_, strict=True)
        distances = np.array([(X - mean) ** 2 @ (0.5 / variance) for mean, variance in pairs])
        return from_logits(self.offset_ - distances.T)

    def _importance(self) -> Array:
        gaps = (self.theta_[:, None] - self.theta_) ** 2
        pairs = len(self.var_) * (len(self.var_) - 1)
        return ((self.var_[:, None] + gaps) / self.var_ - 1).sum(axis=(0, 1)) / (2 * pairs)


class NearestNeighbours(Member):
    """The classes' shares among the nearest rows, equally weighted or by inverse `distance`.

    Importance is Relief's (Kira and Rendell 1992): how much further a feature lies from a row's
    nearest neighbours in other classes than from those in its own.
    """

    def __init__(self, n_neighbors: int = 5, weights: str = "uniform") -> None:
        self.n_neighbors, self.weights = n_neighbors, weights

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._require(self.n_neighbors >= 1, "n_neighbors", "at least 1")
        self._require(self.weights in ("uniform", "distance"), "weights", "uniform or distance")
        self.mean_, self.labels_ = shared.once("origin", lambda: _origin(train.X)), train.y
        self.rows_ = shared.once("moved", lambda: self._moved(train.X))

    def _moved(self, X: Array) -> Array:
        return X - self.mean_ if self.mean_.any() else X

    def _probabilities(self, X: Array) -> Array:
        nearest, distances = nearest_rows(self._moved(X), self.rows_, self.n_neighbors)
        say = (distances + 1e-24) ** (-0.5 if self.weights == "distance" else 0)
        votes = np.einsum("ik,ikc->ic", say, np.eye(self.labels_.max() + 1)[self.labels_[nearest]])
        return votes / votes.sum(axis=1, keepdims=True)

    def _importance(self) -> Array:
        total = np.zeros(self.n_features_in_)
        for label in range(self.labels_.max() + 1):
            own, others = self.rows_[self.labels_ == label], self.rows_[self.labels_ != label]
            for rows, skipped, sign in ((own, 1, -1), (others, 0, 1)):
                nearest = nearest_rows(own, rows, self.n_neighbors + skipped)[0].T[skipped:]
                for neighbour in nearest:
                    total += sign * np.abs(own - rows[neighbour]).sum(axis=0) / len(nearest)
        return np.maximum(total, 0) / len(self.rows_)


def _origin(X: Array) -> Array:
    """Return the origin for distances: the mean if the rows lie far from zero, where inner
    products lose digits, and otherwise zero, which needs no copy."""
    first, gap = X[0], X[0] - X[-1]
    return X.mean(axis=0) if first @ first > 1e3 * (gap @ gap) else np.zeros(len(first))


def nearest_rows(A: Array, B: Array, count: int) -> tuple[Array, Array]:
    """For each row of `A`, positions in `B` and squared distances of its nearest, nearest first."""
    positions = np.zeros((len(A), min(count, len(B))), np.int64)
    kept, halves = np.full(positions.shape, np.inf), np.vecdot(B, B) / 2
    for top in range(0, len(A) if positions.size else 0, _TILE):
        rows = slice(top, top + _TILE)
        for left in range(0, len(B), _TILE):
            products = A[rows] @ B[left : left + _TILE].T
            _keep_smallest(products, halves[left:], left, positions[rows], kept[rows])
    return positions, np.maximum(2 * kept + np.vecdot(A, A)[:, None], 0)


@njit(cache=True)
def _keep_smallest(
    products: Array, halves: Array, left: int, positions: Array, kept: Array
) -> None:
    """Merges `halves - products` into each row's smallest so far. Ties go to the first."""
    last = kept.shape[1] - 1
    for i in range(len(products)):
        worst = kept[i, last]
        for j in range(products.shape[1]):
            value = halves[j] - products[i, j]
            if value < worst:
                at = last
                while at and value < kept[i, at - 1]:
                    kept[i, at], positions[i, at] = kept[i, at - 1], positions[i, at - 1]
                    at -= 1
                kept[i, at], positions[i, at] = value, left + j
                worst = kept[i, last]


def _moments(train: Dataset) -> tuple[Array, Array, Array, float]:
    counts = np.bincount(train.y)
    averaging = (train.y == np.arange(len(counts))[:, None]) / counts[:, None]
    shares, means = counts / len(train.y), averaging @ train.X
    variances = averaging @ (train.X - means[train.y]) ** 2
    widest = (shares @ (variances + (means - shares @ means) ** 2)).max()
    return shares, means, variances, widest or 1.0
