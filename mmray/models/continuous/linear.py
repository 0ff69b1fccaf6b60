"""Linear regressors: least squares, the elastic net and partial least squares."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.models.base import at_least_one
from mmray.models.continuous.base import Regressor
from mmray.models.elastic import Penalty
from mmray.models.scorer import LinearScorer
from mmray.outcomes.dataset import Dataset

_NOISE_ROUNDS = 3
_LEAST_NOISE = 0.05


class RidgeRegression(Regressor, LinearScorer):
    """Least squares, with the penalty `alpha` on the squared coefficients."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _fit(self, train: Dataset, centred: Array) -> None:
        left, sizes, right = np.linalg.svd(self._centred(train.X), full_matrices=False)
        self.coefficients_ = (centred @ left * sizes / (sizes**2 + self.alpha + 1e-12)) @ right


class ElasticNetRegression(Regressor, LinearScorer):
    """An elastic net whose penalty follows the noise that it leaves, so that it needs no search
    (the scaled lasso: Sun and Zhang 2012). `Penalty` has the parameters. Expects scaled
    columns."""

    tames_outliers = True

    def __init__(self, strength: float = 0.2, ridge: float = 3.0) -> None:
        self.strength, self.ridge = strength, ridge

    def _fit(self, train: Dataset, centred: Array) -> None:
        X, target = np.asfortranarray(self._centred(train.X)), centred / self.sd_
        found, noise = np.zeros(X.shape[1]), 1.0
        for _ in range(_NOISE_ROUNDS):
            found = Penalty.of(X, noise, self.strength, self.ridge).fitted(X, target, found)
            free = max(len(X) - int(np.count_nonzero(found)), len(X) / 4)
            noise = np.clip(np.linalg.norm(target - X @ found) / np.sqrt(free), _LEAST_NOISE, 1)
        self.coefficients_ = self.sd_ * found


class PLS(Regressor, LinearScorer):
    """Partial least squares regression on centred columns. Importance is the VIP."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        counts = [at_least_one("n_components", self.varied(c).n_components) for c in candidates]
        largest = PLS(max(counts)).learn(train)
        if largest.blind_:
            return np.stack([largest.predictions(X)] * len(counts))
        path = largest.path_.take(counts, axis=0, mode="clip")
        return (largest.mean_ + path @ (X - largest.centre_).T)[..., None]

    def _fit(self, train: Dataset, centred: Array) -> None:
        """Improved kernel PLS (Dayal and MacGregor 1997), which never deflates X."""
        X = self._centred(train.X)
        most = min(at_least_one("n_components", self.n_components), len(X) - 1, X.shape[1])
        weights, rotations, loadings = np.zeros((3, most, X.shape[1]))
        slopes, explained, cross = np.zeros(most), np.zeros(most), centred @ X
        exhausted = 1e-10 * np.linalg.norm(cross)
        for a in range(most):
            if np.linalg.norm(cross) <= exhausted:
                break
            weights[a] = cross / np.linalg.norm(cross)
            rotations[a] = weights[a] - (loadings @ weights[a]) @ rotations
            scores = X @ rotations[a]
            squares = scores @ scores
            loadings[a], slopes[a] = scores @ X / squares, rotations[a] @ cross / squares
            explained[a] = slopes[a] ** 2 * squares
            cross = cross - loadings[a] * slopes[a] * squares
        self.path_ = np.cumulative_sum(slopes[:, None] * rotations, axis=0, include_initial=True)
        self.coefficients_ = self.path_[-1]
        self.vip_ = np.sqrt(X.shape[1] * explained @ weights**2 / (explained.sum() + 1e-300))

    def _importance(self) -> Array:
        return self.vip_
