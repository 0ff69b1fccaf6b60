"""Margins to probabilities by Platt's sigmoid, fitted on margins of rows that a fit left out."""

from collections.abc import Callable

import numpy as np

from mmray.dataset import Array, Dataset
from mmray.models.members.member import from_logits, indicators
from mmray.models.members.solvers import newton

FOLDS = 3


def calibration_folds(train: Dataset) -> Array:
    """A fold per row: rows, or whole groups, are dealt out in order of class."""
    if train.groups is None:
        return train.y.argsort(kind="stable").argsort() % FOLDS
    _, first, unit = np.unique(train.groups, return_index=True, return_inverse=True)
    return (train.y[first].argsort(kind="stable").argsort() % FOLDS)[unit]


def fit_sigmoids(train: Dataset, margins_without: Callable[[Array], Array]) -> Array:
    """(2, outputs): slopes, then intercepts.

    `margins_without(held)` fits on the other rows and gives the (held rows, outputs) margins.
    A slope is kept positive, so that calibration never reverses a model's ranking.
    """
    folds, targets = calibration_folds(train), indicators(train)
    margins = np.zeros(targets.shape[::-1])
    for fold in range(FOLDS):
        held = folds == fold
        if held.any() and np.bincount(train.y[~held], minlength=train.n_classes).all():
            margins[held] = margins_without(held)
    rows = len(folds)
    sigmoids, design = np.zeros((len(targets), 2)), np.ones((rows, 2))
    for k, target in enumerate(targets):
        cases = target.sum()
        soft = np.where(target, (cases + 1) / (cases + 2), 1 / (rows - cases + 2))
        design[:, 0] = margins[:, k]
        newton(design, soft[None], np.full(rows, 1e6), False, sigmoids[k : k + 1])
        if sigmoids[k, 0] < _LEAST_SLOPE:
            sigmoids[k] = _LEAST_SLOPE, np.log(soft.sum() / (rows - soft.sum()))
    return sigmoids.T


def calibrated(margins: Array, sigmoids: Array) -> Array:
    """Probabilities from (rows, outputs) margins; several outputs' sigmoids are normalised."""
    logits = margins * sigmoids[0] + sigmoids[1]
    return from_logits(logits if logits.shape[1] == 1 else -np.logaddexp(0, -logits))


_LEAST_SLOPE = 1e-3
