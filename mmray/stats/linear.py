"""A linear model of every column at once, with moderated variances (Smyth 2004)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.optimize import brentq
from scipy.special import digamma, fdtrc, polygamma, stdtr, stdtrit

from mmray.common.arrays import Array
from mmray.stats.arrays import ratio, sums_by
from mmray.stats.significance import LEVEL

_VALUES_AT_ONCE, _NEGLIGIBLE = 2_000_000, 1e-9


class Moderated(NamedTuple):
    """The first five are (contrasts, features), and NaN where a contrast cannot be estimated.
    `overall_p` tests all the contrasts together, and `rows` counts each feature's values."""

    estimate: Array
    error: Array
    low: Array
    high: Array
    p_value: Array
    overall_p: Array
    rows: Array


def moderated(
    values: Array, design: Array, contrasts: Array, blocks: Array | None = None
) -> Moderated:
    """Fit (rows, features) `values` on a (rows, terms) `design`; test (terms, k) `contrasts`.

    A NaN is left out of its feature's fit. The design may have redundant columns. `blocks` numbers
    the pairs or subjects from 0, and gives each an intercept of its own.
    """
    basis = orth(contrasts)
    loadings = basis.T @ contrasts
    coefficients, unscaled, unknown, squares, freedom = _fits(values, design, basis, blocks)
    variance, freedom = shrunk_variances(ratio(squares, freedom), freedom)

    def along_contrasts(matrices: Array) -> Array:
        return np.sum((matrices @ loadings) * loadings, axis=1).T

    estimable = (along_contrasts(unknown) < 1e-6) & ~np.isnan(variance)
    estimate = np.where(estimable, (coefficients @ loadings).T, np.nan)
    error = np.sqrt(np.where(estimable, along_contrasts(unscaled) * variance, np.nan))
    half = stdtrit(freedom, 1 - LEVEL / 2) * error
    p = 2 * stdtr(freedom, -np.abs(estimate / error))
    whole = estimable.all(axis=0)
    solved = np.linalg.solve(unscaled[whole], coefficients[whole, :, None])[..., 0]
    explained, count = np.full(len(variance), np.nan), basis.shape[1]
    explained[whole] = np.sum(solved * coefficients[whole], axis=1) / variance[whole]
    overall = fdtrc(count, freedom, explained / count)
    rows = np.sum(~np.isnan(values), axis=0)
    return Moderated(estimate, error, estimate - half, estimate + half, p, overall, rows)


def shrunk_variances(variance: Array, freedom: Array) -> tuple[Array, Array]:
    """Return the empirical Bayes variances and their degrees of freedom.

    The prior is the scaled inverse chi-squared that matches the log variances' mean and spread.
    """
    usable, variance = freedom > 0, np.maximum(variance, 1e-30)
    if usable.sum() < 2:
        return variance, freedom
    own, half = variance[usable], freedom[usable] / 2
    own = np.maximum(own, 1e-5 * np.median(own))
    logs = np.log(own) - digamma(half) + np.log(half)
    spread = logs.var(ddof=1) - polygamma(1, half).mean()
    if spread <= 1e-12:
        return np.where(usable, own.mean(), np.nan), np.full(len(usable), 2 * half.sum())
    prior_half = brentq(lambda x: polygamma(1, x) - spread, 1e-6, 1e13, rtol=1e-14, maxiter=500)
    prior = np.exp(logs.mean() + digamma(prior_half) - np.log(prior_half))
    total = freedom + 2 * prior_half
    pooled = (freedom * variance + 2 * prior_half * prior) / total
    return np.where(usable, pooled, np.nan), np.minimum(total, 2 * half.sum())


def centred_within(X: Array, blocks: Array | None, known: Array | None = None) -> Array:
    """Return `X` less each block's mean down the first axis, and 0 where it is not `known`."""
    weights = np.ones((len(X),) + (1,) * (X.ndim - 1)) if known is None else known.astype(float)
    X = X * weights
    if blocks is None:
        return X
    return X - weights * ratio(sums_by(X, blocks), sums_by(weights, blocks), 0.0)[blocks]


def _fits(values: Array, design: Array, basis: Array, blocks: Array | None) -> list[Array]:
    """Least squares for each feature. Those without gaps share one decomposition."""
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    design, basis = design / lengths, basis / lengths[:, None]
    gapped = np.isnan(values).any(axis=0)
    order, step = np.argsort(gapped, kind="stable"), 1 + _VALUES_AT_ONCE // design.size
    cuts = range(int(np.sum(~gapped)), len(order), step)
    lots = [lot for lot in np.split(order, cuts) if len(lot)]
    parts = [_least_squares(values[:, lot], design, basis, blocks) for lot in lots]
    return [np.concatenate(part)[order.argsort()] for part in zip(*parts, strict=True)]


def _least_squares(values: Array, design: Array, basis: Array, blocks: Array | None) -> list[Array]:
    """Return, for each feature: the coefficients along `basis`, their unscaled covariance, the
    part of `basis` that cannot be estimated, the residual sum of squares and its freedom."""
    known, count = ~np.isnan(values), values.shape[1]
    patterns = known[:, :1] if known.all() else known
    y = centred_within(np.nan_to_num(values), blocks, known)
    X = centred_within(design[:, None], blocks, patterns[..., None]).transpose(1, 0, 2)
    sizes, axes = np.linalg.eigh(X.mT @ X)
    kept = sizes > _NEGLIGIBLE
    inverse = (axes * ratio(1.0, sizes * kept, 0.0)[:, None]) @ axes.mT
    targets = y[None] if len(X) == 1 else y.T[..., None]
    fitted = inverse @ (X.mT @ targets)
    squares = np.sum((targets - X @ fitted) ** 2, axis=1).ravel()
    intercepts = 0 if blocks is None else np.sum(sums_by(1.0 * patterns, blocks) > 0, axis=0)
    freedom = np.maximum(known.sum(axis=0) - kept.sum(axis=1) - intercepts, 0)
    freedom[np.fmax.reduce(values) == np.fmin.reduce(values)] = 0
    lost = (axes * ~kept[:, None]).mT @ (basis / np.linalg.norm(basis))
    shape = count, basis.shape[1], basis.shape[1]
    return [
        (basis.T @ fitted).mT.reshape(count, -1),
        np.broadcast_to(basis.T @ inverse @ basis, shape),
        np.broadcast_to(lost.mT @ lost, shape),
        squares,
        freedom.astype(float),
    ]
