"""Models whose score is a weighted sum of the features."""

import numpy as np
from scipy.linalg import solve_triangular

from mmray.common.arrays import Array
from mmray.models.members.calibration import calibrate, calibrated
from mmray.models.members.member import Member, Reusable, class_indicators, from_logits
from mmray.models.members.solvers import descend, newton
from mmray.outcomes.dataset import Dataset


class Linear(Member):
    """`coef_` is (outputs, features). Importance is a weight's size times the feature's spread."""

    def _centred(self, train: Dataset, shared: Reusable) -> Array:
        def centre() -> tuple[Array, Array, Array]:
            mean = train.X.sum(axis=0) / len(train.X)
            X = train.X - mean
            return mean, np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)), X

        self.mean_, self.spread_, X = shared.once("centred", centre)
        return X

    def _keep(self, coef: Array, centred_intercept: Array) -> None:
        self.coef_, self.intercept_ = coef, centred_intercept - coef @ self.mean_

    def _scores(self, X: Array) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _probabilities(self, X: Array) -> Array:
        return from_logits(self._scores(X))

    def _importance(self) -> Array:
        return np.abs(self.coef_).mean(axis=0) * self.spread_


class _Ridged(Linear):
    """Under an L2 penalty the weights lie in the span of the rows, so wide data are solved
    there, in as many dimensions as there are rows."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _turn(self) -> float:
        return self.C

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._require(self.C > 0, "C", "above 0")
        X = self._centred(train, shared)
        design = shared.once("design", lambda: _with_ones(_row_span(X) if _wide(X) else X))
        weights = self._weights(design, train, shared)
        coef = weights[:, :-1].copy()
        if _wide(X):
            dual = solve_triangular(design[:, :-1], coef.T, "T", lower=True, check_finite=False)
            coef = dual.T @ X
        self._keep(coef, weights[:, -1])

    def _weights(self, design: Array, train: Dataset, shared: Reusable) -> Array:
        targets = shared.once("targets", lambda: class_indicators(train))
        weights = shared.once("weights", lambda: np.zeros((len(targets), design.shape[1])))
        newton(design, targets, np.full(len(design), float(self.C)), False, weights)
        return weights


class Logistic(_Ridged):
    """L2 logistic regression, multinomial beyond two classes; `C` is as in scikit-learn."""


class LinearSVM(_Ridged):
    """The squared-hinge SVM of LIBLINEAR, each class against the rest, with a free intercept."""

    def _weights(self, design: Array, train: Dataset, shared: Reusable) -> Array:
        targets = shared.once("targets", lambda: class_indicators(train))

        def without(held: Array) -> Array:
            key = held.tobytes()
            rows, labels, weights = shared.once(
                key, lambda: (design[~held], targets.compress(~held, axis=1), start.copy())
            )
            for k in range(len(targets)):
                cost = np.full(len(rows), float(self.C))
                newton(rows, labels[k : k + 1], cost, True, weights[k : k + 1])
            return weights

        start = np.zeros((len(targets), design.shape[1]))
        start = without(np.zeros(len(design), bool))
        self.sigmoids_ = calibrate(train, lambda held: design[held] @ without(held).T)
        return start

    def _probabilities(self, X: Array) -> Array:
        return calibrated(self._scores(X), self.sigmoids_)


class ElasticNet(Linear):
    """Logistic regression with L1 and L2 penalties; `C` and `l1_ratio` are as in scikit-learn."""

    def __init__(self, C: float = 1.0, l1_ratio: float = 0.5) -> None:
        self.C, self.l1_ratio = C, l1_ratio

    def _turn(self) -> float:
        return self.C

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._require(self.C > 0, "C", "above 0")
        self._require(0 <= self.l1_ratio <= 1, "l1_ratio", "from 0 to 1")
        X = self._centred(train, shared)
        design = shared.once("design", lambda: np.ascontiguousarray(_with_ones(X).T))
        targets = shared.once("targets", lambda: class_indicators(train))
        weights = shared.once(self.l1_ratio, lambda: np.zeros((len(targets), len(design))))
        l1, l2 = self.l1_ratio / self.C, (1 - self.l1_ratio) / self.C
        if len(targets) == 1:
            descend(design, targets[0], np.zeros(len(X)), l1, l2, weights[0])
        else:
            _descend_by_class(design, targets, l1, l2, weights)
        self._keep(weights[:, :-1].copy(), weights[:, -1])


class LDA(Linear):
    """Linear discriminant analysis, with the pooled covariance shrunk toward a multiple of the
    identity: by a share from 0 to 1, or with "auto" by Ledoit and Wolf's (2004) estimate."""

    def __init__(self, shrinkage: float | str = "auto") -> None:
        self.shrinkage = shrinkage

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        X = self._centred(train, shared)
        counts, means, within, gram = shared.once("scatter", lambda: _scatter(X, train))
        share = _ledoit_wolf(within, gram) if self.shrinkage == "auto" else self.shrinkage
        self._require(not isinstance(share, str) and 0 <= share <= 1, "shrinkage", "0 to 1 or auto")
        self.shrinkage_ = min(max(float(share), 1e-8), 1 - 1e-8)
        ridge = self.shrinkage_ * (gram.trace() / X.shape[1] or 1.0)
        system = (1 - self.shrinkage_) * gram + ridge * np.eye(len(gram))
        if _wide(X):  # Woodbury's identity
            explained = np.linalg.solve(system, within @ means.T).T @ within
            coef = (means - (1 - self.shrinkage_) * explained) / ridge
        else:
            coef = np.linalg.solve(system, means.T).T
        intercept = np.log(counts) - (means * coef).sum(axis=1) / 2
        if len(counts) == 2:
            coef, intercept = coef[1:] - coef[:1], intercept[1:] - intercept[:1]
        self._keep(coef, intercept)


def _wide(X: Array) -> bool:
    return X.shape[1] > len(X)


def _with_ones(X: Array) -> Array:
    design = np.ones((len(X), X.shape[1] + 1))
    design[:, :-1] = X
    return design


def _row_span(X: Array) -> Array:
    gram = X @ X.T
    gram.flat[:: len(X) + 1] += 1e-12 * gram.trace() or 1e-12
    return np.linalg.cholesky(gram)


def _descend_by_class(design: Array, targets: Array, l1: float, l2: float, weights: Array) -> None:
    """Given the other classes' weights, one class's multinomial loss is a logistic one."""
    scores = weights @ design
    for _ in range(200):
        before = from_logits(scores.T)
        for k, target in enumerate(targets):
            offset = -np.logaddexp.reduce(np.delete(scores, k, axis=0))
            descend(design, target, offset, l1, l2, weights[k])
            scores[k] = weights[k] @ design
        if np.abs(from_logits(scores.T) - before).max() < 1e-5:
            return


def _scatter(X: Array, train: Dataset) -> tuple[Array, Array, Array, Array]:
    """Class sizes and means, deviations over sqrt(rows), and their smaller Gram matrix."""
    counts = np.bincount(train.y)
    means = (train.y == np.arange(len(counts))[:, None]) @ X / counts[:, None]
    within = (X - means[train.y]) / np.sqrt(len(X))
    return counts, means, within, within @ within.T if _wide(X) else within.T @ within


def _ledoit_wolf(within: Array, gram: Array) -> float:
    size = np.vdot(gram, gram)
    distance = size - gram.trace() ** 2 / within.shape[1]
    noise = (np.einsum("ij,ij->i", within, within) ** 2).sum() - size / len(within)
    return float(np.clip(noise / distance, 0, 1)) if distance > 0 else 1.0
