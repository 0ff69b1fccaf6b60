"""The choice of C for the logistic regression on rules."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from mmray.dataset import Array, Dataset
from mmray.models.members.member import from_logits, indicators
from mmray.models.members.solvers import newton
from mmray.search.folds import Split, kfold

RUNS, FOLDS = 10, 2


def halves(train: Dataset, rng: np.random.Generator) -> list[Split]:
    """Ten runs of stratified 2-fold cross-validation that keep groups together."""
    return [split for _ in range(RUNS) for split in kfold(train.y, train.groups, FOLDS, rng)]


def brier_scores(train: Dataset, Cs: Sequence[float], splits: Sequence[Split]) -> Array:
    """The summed squared error of held-out probabilities, for each of the ascending `Cs`.

    Each fit starts from the last. With more inputs than a fold has rows, it is solved in the span
    of those rows, from one Gram matrix for all folds, so thousands of rules cost no more than few.
    """
    X, targets = train.X - train.X.mean(axis=0), indicators(train)
    gram = X @ X.T if X.shape[1] > len(X) // FOLDS else None
    scores, rows = [], []
    for fitted, held in (split for split in splits if len(split.train) and len(split.test)):
        parts = (X[fitted], X[held]) if gram is None else _in_span(gram, fitted, held)
        design, own = np.ones((len(fitted), parts[0].shape[1] + 1)), targets.take(fitted, axis=1)
        design[:, :-1] = parts[0]
        weights, path = np.zeros((len(targets), design.shape[1])), []
        for C in Cs:
            newton(design, own, np.full(len(fitted), float(C)), False, weights)
            path.append(weights.copy())
        stacked = np.concatenate(path)
        scores.append(parts[1] @ stacked[:, :-1].T + stacked[:, -1])
        rows.append(held)
    if not rows:
        return np.zeros(len(Cs))
    probabilities = from_logits(np.concatenate(scores).reshape(-1, len(targets)))
    truth = np.eye(train.n_classes)[train.y[np.concatenate(rows)], None]
    return ((probabilities.reshape(len(truth), len(Cs), -1) - truth) ** 2).sum(axis=(0, 2))


def _in_span(gram: Array, fitted: Array, held: Array) -> tuple[Array, Array]:
    across = gram[fitted]
    own = across[:, fitted]
    own.flat[:: len(own) + 1] += 1e-10 * own.trace() + 1e-10
    factor = dpotrf(own, lower=True)[0]
    return factor, dtrtrs(factor, across[:, held], lower=True)[0].T
