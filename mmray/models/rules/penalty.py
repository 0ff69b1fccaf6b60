"""The choice of C for the logistic regression on rules.

All folds are fitted at once, as a stack of weights over the same rows, so the work is a few large
matrix products. Arrays are (folds, outputs, rows or inputs), with one output for two classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.models.members.member import class_indicators
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import Split, kfold

RUNS, FOLDS = 10, 2


def halves(train: Dataset, rng: np.random.Generator) -> list[Split]:
    """Ten runs of stratified 2-fold cross-validation that keep groups together."""
    return [split for _ in range(RUNS) for split in kfold(train.y, train.groups, FOLDS, rng)]


def brier_scores(train: Dataset, Cs: Sequence[float], splits: Sequence[Split]) -> Array:
    """The summed squared error of held-out probabilities, for each of the ascending `Cs`."""
    design, targets = _principal_axes(train.X), class_indicators(train)
    fitted = np.zeros((len(splits), 1, len(design)))
    for fold, split in enumerate(splits):
        fitted[fold, 0, split.train] = 1
    weights, errors = np.zeros((len(splits), len(targets), design.shape[1])), []
    for C in Cs:
        ridge = np.append(np.full(design.shape[1] - 1, 1 / C), 1e-8)
        weights, probabilities = _Folds(design, targets, fitted, ridge).fit(weights)
        errors.append(((1 - fitted) * (probabilities - targets) ** 2).sum())
    return np.array(errors)


def _principal_axes(X: Array) -> Array:
    """`X` turned onto its principal axes, then a column of ones. The L2 penalty is the same there,
    there are no more inputs than rows, and every fold's Hessian is close to diagonal."""
    X, wide = X - X.mean(axis=0), X.shape[1] > len(X)
    variances, axes = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    used = variances > 1e-10 * variances[-1]
    turned = axes[:, used] * np.sqrt(variances[used]) if wide else X @ axes[:, used]
    return np.column_stack([turned, np.ones(len(X))])


class _Folds(NamedTuple):
    design: Array
    targets: Array
    fitted: Array
    ridge: Array

    def fit(self, weights: Array) -> tuple[Array, Array]:
        """Newton's method from `weights`; also gives every row's probabilities."""
        probabilities, loss = self._evaluate(weights)
        for _ in range(50):
            residuals = self.fitted * (self.targets - probabilities)
            downhill = _times(residuals, self.design) - self.ridge * weights
            step, before = self._newton_step(probabilities, downhill, 1e-9 * loss), loss
            promised = _dot(downhill, step)
            for _ in range(30):
                probabilities, loss = self._evaluate(weights + step)
                if not (worse := loss > before * (1 + 1e-12)).any():
                    break
                step *= 1 - worse / 2
            weights = weights + step
            if (promised <= 1e-3 * loss).all():
                break
        return weights, probabilities

    def _evaluate(self, weights: Array) -> tuple[Array, Array]:
        scores = _times(weights, self.design.T)
        if len(self.targets) == 1:
            total = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        else:
            total = np.logaddexp.reduce(scores, axis=1, keepdims=True)
        losses = total - (scores * self.targets).sum(axis=1, keepdims=True)
        penalty = _dot(weights, weights * self.ridge) / 2
        return np.exp(scores - total), _dot(self.fitted, losses) + penalty

    def _newton_step(self, probabilities: Array, rest: Array, negligible: Array) -> Array:
        """Conjugate gradients, preconditioned by the Hessian's diagonal."""
        own = self.fitted * probabilities
        diagonal = _times(own * (1 - probabilities), self.design**2) + self.ridge
        step, direction = np.zeros_like(rest), rest / diagonal
        size = _dot(rest, direction)
        enough = size / 100 + negligible
        for _ in range(rest[0].size + 5):
            change = _times(direction, self.design.T)
            change -= (probabilities * change).sum(axis=1, keepdims=True)
            bent = _times(own * change, self.design) + self.ridge * direction
            length = size / (_dot(direction, bent) + 1e-300)
            step, rest = step + length * direction, rest - length * bent
            scaled, last = rest / diagonal, size
            if ((size := _dot(rest, scaled)) <= enough).all():
                break
            direction = scaled + size / (last + 1e-300) * direction
        return step


def _times(stack: Array, matrix: Array) -> Array:
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ijk,ijk->i", a, b)[:, None, None]
