"""Partial least squares discriminant analysis."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.models.base import Classifier, at_least_one, most_gained
from mmray.models.pls_kernels import class_probabilities, components
from mmray.outcomes.dataset import Dataset
from mmray.preprocess.profile import Profile


class PLSDA(Classifier):
    """Partial least squares discriminant analysis.

    PLS regression on autoscaled class indicators, read as a linear discriminant. A row goes to
    the class whose probability most exceeds its share of the training rows, so a rare class is
    still predicted.

    Parameters
    ----------
    n_components : int, default=2
        The number of components, capped at what the data allow.
    scale : bool, default=True
        Whether to autoscale the columns. Without it they are only centred.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    n_components_ : int
        The number of components that were fitted.
    loadings_ : ndarray of shape (components, features)
        The features' loadings.
    feature_importances_ : ndarray
        The variable importance in projection (VIP).

    References
    ----------
    Barker and Rayens (2003), Partial least squares for discrimination.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import PLSDA
    >>> X, y = load_iris(return_X_y=True)
    >>> model = PLSDA(n_components=2).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    def __init__(self, n_components: int = 2, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def learn(self, train: Dataset) -> Self:
        seen, most = Profile(train.X), at_least_one("n_components", self.n_components)
        self.mean_ = seen.mean.copy()
        (
            self.factor_,
            self.prior_,
            self.covariances_,
            self.rotations_,
            self.loadings_,
            self.class_loadings_,
            self.explained_,
            self.x_explained_,
            self.trust_,
        ) = components(
            train.X, self.mean_, seen.sd, train.y, train.n_classes, most, bool(self.scale)
        )
        self.n_components_ = len(self.rotations_)
        self.names_ = train.columns.names
        return self

    def probabilities(self, X: Array) -> Array:
        return self._by_count(X, self.n_components_)[-1]

    def decide(self, probabilities: Array) -> Array:
        return most_gained(probabilities, self.prior_)

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        counts = [c.get("n_components", 0) if len(c) == 1 else 0 for c in candidates]
        if min(counts) < 1:
            return super().try_candidates(train, X, candidates)
        largest = PLSDA(max(counts), self.scale).learn(train)
        return largest._by_count(X, 1).take(counts, axis=0, mode="clip")

    def try_verdicts(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        prior = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
        calls = most_gained(self.try_candidates(train, X, candidates), prior)
        return calls[..., None] == np.arange(train.n_classes)

    def importance(self) -> Array:
        return self._vip(self.explained_.sum(axis=1))

    def class_importance(self) -> Array:
        return self._vip(self.explained_.T)

    def evidence(self) -> Array:
        """The VIP before each component's weights are scaled to unit length."""
        return _weighted_rms(self.covariances_, self.explained_.sum(axis=1))

    def details(self) -> dict[str, ArrayTable]:
        count, width = self.loadings_.shape
        numbers = np.arange(1, count + 1)
        return {
            "loadings": {
                "component": np.repeat(numbers, width),
                "feature": np.tile(self.names_.astype(str), count),
                "loading": self.loadings_.ravel(),
                "weight": self._weights().ravel(),
            },
            "components": {
                "component": numbers,
                "r2x": self.x_explained_,
                "r2y": self.explained_.sum(axis=1) / np.count_nonzero(self.prior_),
            },
        }

    def _by_count(self, X: Array, first: int) -> Array:
        return class_probabilities(
            X,
            self.mean_,
            self.factor_,
            self.rotations_,
            self.class_loadings_,
            self.prior_,
            self.trust_,
            first,
        )

    def _weights(self) -> Array:
        return self.covariances_ / np.linalg.norm(self.covariances_, axis=1, keepdims=True)

    def _vip(self, explained: Array) -> Array:
        return np.sqrt(np.count_nonzero(self.factor_)) * _weighted_rms(self._weights(), explained)


def _weighted_rms(values: Array, weights: Array) -> Array:
    return np.sqrt(weights @ values**2 / (weights.sum(axis=-1, keepdims=True) + 1e-300))
