"""Curves from test predictions. Each takes one class's truth and its predicted probability."""

from collections.abc import Callable

import numpy as np

from mmray.common.arrays import Array

GRID = np.linspace(0, 1, 101)
THRESHOLDS = GRID[1:-1]


def _called(is_case: Array, probability: Array) -> tuple[Array, Array]:
    """True and false positives as the cut-off falls past each distinct probability."""
    order = np.argsort(-probability, kind="stable")
    last = np.append(np.diff(probability[order]) != 0, True)
    return np.cumsum(is_case[order])[last], np.cumsum(~is_case[order])[last]


def roc_steps(is_case: Array, probability: Array) -> Array:
    """Return (2, cut-offs): the false positive rate and the sensitivity, from none called on."""
    true, false = _called(is_case, probability)
    return np.array([np.append(0, false / false[-1]), np.append(0, true / true[-1])])


def roc(is_case: Array, probability: Array) -> Array:
    """The sensitivity at each false positive rate of `GRID`."""
    return np.interp(GRID, *roc_steps(is_case, probability))


def averaged(curve: Callable[[Array, Array], Array], truth: Array, p: Array, fits: Array) -> Array:
    """Return the mean of the fits' curves, since their probabilities need not be comparable."""
    each = (fits == fit for fit in np.unique(fits))
    found = [curve(truth[rows], p[rows]) for rows in each if 0 < truth[rows].sum() < rows.sum()]
    return np.mean(found, axis=0) if found else np.full(len(GRID), np.nan)


def precision(is_case: Array, probability: Array) -> Array:
    """The precision at the first cut-off that reaches each recall of `GRID`."""
    true, false = _called(is_case, probability)
    return (true / (true + false))[np.searchsorted(true, np.maximum(GRID * true[-1] - 1e-9, 1))]


def net_benefit(is_case: Array, probability: Array, prevalence: float) -> Array:
    """Vickers and Elkin's (2006) net benefit at each of `THRESHOLDS`, in a population with this
    `prevalence`. The probabilities' odds are moved there from the cohort's share of cases."""
    share = is_case.mean()
    moved = probability * prevalence / share
    risk = moved / (moved + (1 - probability) * (1 - prevalence) / (1 - share))
    treated = risk >= THRESHOLDS[:, None]
    harm = treated[:, ~is_case].mean(axis=1) * THRESHOLDS / (1 - THRESHOLDS)
    return prevalence * treated[:, is_case].mean(axis=1) - (1 - prevalence) * harm


def calibration(is_case: Array, probability: Array, bins: int) -> tuple[Array, Array, Array]:
    """The mean probability, the share of cases and the count in bins of about equal size."""
    edges = np.quantile(probability, np.linspace(0, 1, bins + 1)[1:-1])
    _, codes, counts = np.unique(
        np.searchsorted(edges, probability), return_inverse=True, return_counts=True
    )
    return np.bincount(codes, probability) / counts, np.bincount(codes, is_case) / counts, counts
