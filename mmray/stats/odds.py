"""A logistic regression on each column in turn, with all of them solved together."""

import numpy as np
from scipy.linalg import orth
from scipy.special import expit, ndtri

from mmray.common.arrays import Array
from mmray.stats.significance import LEVEL

_STEPS, _LONGEST_STEP, _VALUES_AT_ONCE = 25, 4.0, 100_000
_RIDGE = 1e-5
"""Keeps the covariates' coefficients finite where a batch holds one class alone."""


def odds_ratios(values: Array, is_case: Array, covariates: Array) -> Array:
    """Return (3, features): the odds ratio per unit of each column, and its Wald interval.

    `covariates` holds the intercept, if there is to be one. A NaN is left out of its feature's
    fit. A feature that separates the classes has no finite estimate, and gets NaN.
    """
    basis = orth(covariates, 1e-9) * np.sqrt(len(values)) if covariates.size else covariates
    start = _newton(np.zeros((len(values), 1)), is_case, basis, np.zeros(basis.shape[1] + 1))[0][0]
    lots = np.array_split(values, min(1 + values.size // _VALUES_AT_ONCE, values.shape[1]), axis=1)
    fits = [_newton(lot, is_case, basis, start) for lot in lots]
    slope = np.concatenate([coefficients[:, 0] for coefficients, _ in fits])
    error = np.concatenate([errors for _, errors in fits])
    error[error > 30] = np.nan
    return np.exp(slope + ndtri(1 - LEVEL / 2) * np.outer([0, -1, 1], error))


def _newton(values: Array, is_case: Array, basis: Array, start: Array) -> tuple[Array, Array]:
    """Return the coefficients, with the slope first, and the slope's standard error."""
    known, X, width = ~np.isnan(values.T), np.nan_to_num(values.T), len(start)
    upper = np.triu_indices(width - 1)
    products = basis[:, upper[0]] * basis[:, upper[1]]
    penalty = np.r_[1e-9, np.full(width - 1, _RIDGE)]
    coefficients, errors = np.tile(start, (len(X), 1)), np.full(len(X), np.nan)
    active = np.arange(len(X))
    for _ in range(_STEPS):
        x, now = X[active], coefficients[active]
        risk = expit(now[:, :1] * x + now[:, 1:] @ basis.T)
        misses, weights = (is_case - risk) * known[active], risk * (1 - risk) * known[active]
        slope = np.column_stack([np.sum(misses * x, axis=1), misses @ basis]) - penalty * now
        curvature = np.zeros((len(active), width, width))
        curvature[:, 0] = np.column_stack([np.sum(weights * x * x, axis=1), (weights * x) @ basis])
        curvature[:, upper[0] + 1, upper[1] + 1] = weights @ products
        inverse = np.linalg.inv(curvature + np.triu(curvature, 1).mT + np.diag(penalty))
        step = (inverse @ slope[..., None])[..., 0]
        coefficients[active] += step / np.maximum(1, abs(step).max(axis=1) / _LONGEST_STEP)[:, None]
        done = (np.sum(step * slope, axis=1) < 1e-7) & (abs(step[:, 0]) < 1e-3)
        errors[active[done]] = np.sqrt(inverse[done, 0, 0])
        if not len(active := active[~done]):
            break
    return coefficients, errors
