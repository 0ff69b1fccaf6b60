"""Data-driven soft independent modelling of class analogy (Pomerantsev and Rodionova 2014)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from mmray.common.arrays import Array, ArrayTable, slices
from mmray.common.errors import InputError
from mmray.models.base import Classifier, at_least_one
from mmray.outcomes.dataset import Dataset
from mmray.stats.pca import principal_axes

_MOST_FREEDOM = 250
_TINY = 1e-100


class SIMCA(Classifier):
    """A PCA model of each class, which accepts the rows that lie close enough to it.

    A row's score distance h and residual distance q are taken as scaled chi-squared variables,
    whose means h0, q0 and degrees of freedom Nh, Nq come from the training rows' moments. A
    class accepts a row if Nh h / h0 + Nq q / q0 is within the chi-squared limit, so `accepts`
    may name no class or several; `predict` names the nearest, relative to the limits.

    Parameters
    ----------
    n_components : int, default=2
        The components of each class: at most its rank less one, so that a residual is left.
    alpha : float, default=0.05
        The share of its own rows that a class is expected to reject.
    scale : bool, default=True
        Whether to autoscale each class by itself. Without it classes are only centred.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    loadings_ : ndarray of shape (classes, features, components)
        Each class's principal axes.
    feature_importances_ : ndarray
        Wold's discrimination power, 1 for a feature that does not discriminate.

    References
    ----------
    Pomerantsev and Rodionova (2014), Concept and role of extreme objects in PCA/SIMCA.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import SIMCA
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SIMCA(n_components=2).fit(X, y)
    >>> model.accepts(X).shape
    (150, 3)
    """

    sizes_: Array
    means_: Array
    factors_: Array
    loadings_: Array  # (classes, features, components)
    squares_: Array  # (classes, components), infinite for a component that the class lacks
    typical_: Array  # h0 and q0, (2, numbers of components, classes)
    freedom_: Array  # Nh and Nq, likewise
    critical_: Array

    def __init__(self, n_components: int = 2, alpha: float = 0.05, scale: bool = True) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.scale = scale

    def accepts(self, X: ArrayLike) -> Array:
        """(rows, classes) booleans, in the order of `classes_`."""
        return self._reduced(self._checked(X))[-1] <= 1

    def learn(self, train: Dataset) -> Self:
        self._model(train)
        self.labels_ = train.classes
        # (2, classes, features): the mean squared residuals of a class's own rows and the others'.
        self.residuals_ = np.zeros((2, *self.means_.shape))
        for k, loadings in enumerate(self.loadings_):
            sides = np.array([train.y == k, train.y != k]) * (self.sizes_[k] > 0)
            for rows, Z in self._scaled(train.X, k):
                Z -= Z @ loadings @ loadings.T
                self.residuals_[:, k] += sides[:, rows] @ np.square(Z, out=Z)
            self.residuals_[:, k] /= np.maximum(sides.sum(axis=1, keepdims=True), 1)
        return self

    def probabilities(self, X: Array) -> Array:
        """Shares of the inverse squared reduced distance: a ranking, not a calibrated risk."""
        return _shares(self._reduced(X)[-1])

    def verdicts(self, X: Array, probabilities: Array) -> Array:
        return self._reduced(X)[-1] <= 1

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        return _shares(self._reduced_by_candidate(train, X, candidates))

    def try_verdicts(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        """One true value per candidate and row: the only class that accepts it, or else a further
        last column, so that a search counts none and several as wrong."""
        accepted = self._reduced_by_candidate(train, X, candidates) <= 1
        alone = accepted.sum(axis=2, keepdims=True) == 1
        return np.concatenate([accepted & alone, ~alone], axis=2)

    def importance(self) -> Array:
        return _power(*self.residuals_.sum(axis=1))

    def class_importance(self) -> Array:
        return _power(*self.residuals_)

    def details(self) -> dict[str, ArrayTable]:
        score, residual = self.freedom_[:, -1]
        return {
            "simca_limits": {
                "class": np.array(self.labels_),
                "components": np.count_nonzero(self.squares_ < np.inf, axis=1),
                "score_freedom": score,
                "residual_freedom": residual,
                "critical": self.critical_[-1],
            }
        }

    def row_details(self, X: Array) -> dict[str, ArrayTable]:
        """Each row's distances to each class, as h / h0, q / q0 and their weighted sum."""
        relative = self._distances(X)[:, -1] / self.typical_[:, -1, None]
        full = (relative * self.freedom_[:, -1, None]).sum(axis=0)
        return {
            "simca_distances": {
                "row": np.repeat(np.arange(len(X)), len(self.labels_)),
                "class": np.tile(self.labels_, len(X)),
                "score_distance": relative[0].ravel(),
                "residual_distance": relative[1].ravel(),
                "distance": full.ravel(),
                "accepted": (self._reduced(X)[-1] <= 1).ravel(),
            }
        }

    def _model(self, train: Dataset) -> Self:
        """Fit the classes, and their limits for every number of components up to the one asked."""
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        n_classes, width = train.n_classes, train.X.shape[1]
        most = min(at_least_one("n_components", self.n_components), *train.X.shape)
        self.sizes_ = np.bincount(train.y, minlength=n_classes)
        self.means_, self.factors_ = np.zeros((n_classes, width)), np.ones((n_classes, width))
        self.loadings_ = np.zeros((n_classes, width, most))
        self.squares_ = np.full((n_classes, most), np.inf)
        scores, lengths = np.zeros((len(train.y), most)), np.zeros(len(train.y))
        own = train.y[:, None] == np.arange(n_classes)
        for k in np.flatnonzero(self.sizes_):
            Z = train.X[own[:, k]]
            self.means_[k] = Z.sum(axis=0) / len(Z)
            Z -= self.means_[k]
            if self.scale:
                self.factors_[k] = _factors(Z, self.means_[k], train.X)
                Z *= self.factors_[k]
            loadings, squares = principal_axes(Z, most + 1)
            count = max(len(squares) - 1, 0)
            self.loadings_[k, :, :count] = loadings[:, :count]
            self.squares_[k, :count] = squares[:count]
            scores[own[:, k]], lengths[own[:, k]] = Z @ self.loadings_[k], np.vecdot(Z, Z)
        distances = _accumulated(scores, self.squares_[train.y], lengths)
        mean = distances @ own / np.maximum(self.sizes_, 1)
        scatter = np.square(distances - mean[..., train.y]) @ own
        freedom = np.rint(2 * mean**2 * (self.sizes_ - 1) / (scatter + _TINY))
        self.typical_, self.freedom_ = mean + _TINY, freedom.clip(1, _MOST_FREEDOM)
        self.freedom_[0] *= mean[0] > 0  # A class without components has no score distance.
        self.critical_ = chdtri(self.freedom_.sum(axis=0), self.alpha)
        return self

    def _distances(self, X: Array) -> Array:
        """(2, numbers of components, rows, classes): the score and the residual distances."""
        scores = np.empty((len(X), *self.squares_.shape))
        lengths = np.empty(scores.shape[:2])
        for k, loadings in enumerate(self.loadings_):
            for rows, Z in self._scaled(X, k):
                scores[rows, k], lengths[rows, k] = Z @ loadings, np.vecdot(Z, Z)
        return _accumulated(scores, self.squares_, lengths)

    def _scaled(self, X: Array, k: int) -> Iterator[tuple[slice, Array]]:
        """The rows in the units of class `k`, as many at a time as stay in the cache."""
        for rows in slices(len(X), 1 + 30_000 // max(X.shape[1], 1)):
            Z = X[rows] - self.means_[k]
            Z *= self.factors_[k]
            yield rows, Z

    def _reduced(self, X: Array) -> Array:
        """(numbers of components, rows, classes): the full distance as a share of the limit."""
        weights = self.freedom_ / (self.typical_ * self.critical_)
        reduced = (self._distances(X) * weights[:, :, None]).sum(axis=0)
        return np.where(self.sizes_ > 0, reduced, np.inf)

    def _reduced_by_candidate(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        counts = [c.get("n_components", 0) if len(c) == 1 else 0 for c in candidates]
        if min(counts) < 1:
            return np.stack([self.varied(c)._model(train)._reduced(X)[-1] for c in candidates])
        largest = SIMCA(max(counts), self.alpha, self.scale)._model(train)
        return largest._reduced(X).take([count - 1 for count in counts], axis=0, mode="clip")


def _accumulated(scores: Array, squares: Array, lengths: Array) -> Array:
    """The two distances with one component, two and so on, which become the second axis."""
    scores = scores * scores
    residual = np.maximum(lengths[..., None] - scores.cumsum(axis=-1), 0)
    both = np.array([(scores / squares).cumsum(axis=-1), residual])
    return both.transpose(0, -1, *range(1, scores.ndim))


def _factors(centred: Array, mean: Array, everyone: Array) -> Array:
    """One over the class's standard deviation. Where the class is constant, as when a metabolite
    is never detected in it, all rows' deviation stands in."""
    spread = np.sqrt(np.square(centred).sum(axis=0) / max(len(centred) - 1, 1))
    if (flat := spread <= 1e-12 * np.abs(mean)).any():
        spread[flat] = everyone[:, flat].std(axis=0)
    return 1 / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)


def _shares(reduced: Array) -> Array:
    reduced = reduced + _TINY
    closeness = np.square(reduced.min(axis=-1, keepdims=True) / reduced)
    return closeness / closeness.sum(axis=-1, keepdims=True)


def _power(own: Array, others: Array) -> Array:
    floor = 1e-6 * (own + others) + _TINY
    return np.sqrt((others + floor) / (own + floor))
