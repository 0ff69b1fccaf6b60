"""Margins to probabilities by Platt's sigmoid, fitted on margins of rows that a fit left out."""

from collections.abc import Callable

import numpy as np

from mmray.common.arrays import Array
from mmray.models.members.member import class_indicators, from_logits
from mmray.models.members.solvers import newton
from mmray.outcomes.dataset import Dataset

FOLDS = 3
_LEAST_SLOPE = 1e-3


def calibration_folds(train: Dataset) -> Array:
    """A fold per row: rows, or whole groups, are dealt out in order of class."""
    if train.groups is None:
        return train.y.argsort(kind="stable").argsort() % FOLDS
    _, first, unit = np.unique(train.groups, return_index=True, return_inverse=True)
    return (train.y[first].argsort(kind="stable").argsort() % FOLDS)[unit]


def calibrate(train: Dataset, margins_without: Callable[[Array], Array]) -> Array:
    """Sigmoids for a model whose `margins_without(held)` fits on the other rows of `train` and
    gives the (held rows, outputs) margins.

    Synthetic rows are copies of real ones in all but name, so they are always held. The real rows
    then give the slope, and the boundary stays where the balanced fit puts it.
    """
    real = np.arange(len(train.y)) < getattr(train, "real", len(train.y))
    folds, targets = calibration_folds(train), class_indicators(train)
    margins = np.zeros(targets.shape[::-1])
    for fold in range(FOLDS):
        scored = real & (folds == fold)
        held = scored | ~real
        if scored.any() and np.bincount(train.y[~held], minlength=train.n_classes).all():
            margins[scored] = margins_without(held)[real[held]]
    sigmoids = fit_sigmoids(margins[real], targets[:, real])
    sigmoids[1] *= real.all()
    return sigmoids


def fit_sigmoids(margins: Array, targets: Array) -> Array:
    """(2, outputs): slopes, then intercepts. A slope is kept positive, so that calibration never
    reverses a model's ranking."""
    rows = len(margins)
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
