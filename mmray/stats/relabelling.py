"""P-values that do not assume normal values.

A t-test's small p-values are too small where a few samples lie far from the rest, as in a feature
that is seldom detected, and one class is small or the outcome is skewed.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orth
from scipy.special import expit, logit, logsumexp, ndtr, ndtri

from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean, ratio, residuals, standardised
from mmray.stats.linear import centred_within
from mmray.stats.significance import LEVEL

_RAREST, _STEPS, _TOLERATED, _PILED, _GAPPY = 0.005, 30, 1.2, 0.2, 0.3
_TILTS = np.sinh(np.linspace(-7, 7, 561)) / 5
_Cumulants = Callable[[Array, int], Array]
"""For (rows, features) tilts, each row's cumulant generating function or its first or second
derivative, as the number is 0, 1 or 2."""


def piled(values: Array, detected: Array) -> Array:
    """Return which columns have values at the detection limit, many at their minimum, or many
    gaps, which are mostly low values too."""
    known = ~np.isnan(values)
    lowest = np.sum(values == np.fmin.reduce(values), axis=0)
    floored = (lowest > _PILED * known.sum(axis=0)) | ((detected < 1) & known).any(axis=0)
    return floored | (known.mean(axis=0) < 1 - _GAPPY)


def relabelled_p(values: Array, is_case: Array, covariates: Array, blocks: Array | None) -> Array:
    """Return the chance that classes drawn at random would follow each column so closely.

    The values are held fixed, and each row is a case with the chance that its covariates and its
    block give it. The tails of the score come from the saddlepoint approximation (Lugannani and
    Rice 1980).
    """
    left, freedom = _adjusted(np.column_stack([is_case, values]), covariates, blocks)
    chance = np.clip(is_case - left[:, 0], _RAREST, 1 - _RAREST)[:, None]
    weights = ratio(left[:, 1:], np.sqrt(np.sum(left[:, 1:] ** 2 * chance * (1 - chance), 0)), 0.0)
    score = np.abs(left[:, 0] @ weights) * np.sqrt(max(freedom + 1, 0) / len(values))
    odds = logit(chance)

    def cumulants(tilts: Array, order: int) -> Array:
        if not order:
            return np.logaddexp(np.log1p(-chance), np.log(chance) + tilts) - tilts * chance
        tilted = expit(odds + tilts)
        return tilted - chance if order == 1 else tilted * (1 - tilted)

    return _both_tails(weights, score, cumulants)


def resampled_p(values: Array, scores: Array, covariates: Array, blocks: Array | None) -> Array:
    """As `relabelled_p`, for an outcome whose residual `scores` are drawn anew with replacement
    (Bi and others 2020)."""
    left, freedom = _adjusted(np.column_stack([scores, values]), covariates, blocks)
    drawn, weights = standardised(left[:, :1])[:, 0], standardised(left[:, 1:]) / len(left) ** 0.5
    score = np.abs(drawn @ weights) * np.sqrt(max(freedom + 1, 0) / len(values))
    logs = np.outer(_TILTS, drawn)
    totals = logsumexp(logs, axis=1)
    shares = np.exp(logs - totals[:, None])
    means = shares @ drawn
    tabled = totals - np.log(len(drawn)), means, np.vecdot(shares, (drawn - means[:, None]) ** 2)

    def cumulants(tilts: Array, order: int) -> Array:
        beyond = np.abs(tilts).clip(_TILTS[-1]) / _TILTS[-1] if not order else 1
        return np.interp(tilts, _TILTS, tabled[order]) * beyond

    return _both_tails(weights, score, cumulants)


def tails_mislead(values: Array, outcome: Array, covariates: Array, blocks: Array | None) -> bool:
    """Return whether, over all columns, a t-test would give a fifth more false findings than it
    states. This follows from the skewness and kurtosis of the residuals and of the outcome."""
    rows, count = values.shape
    label = standardised(_adjusted(1.0 * outcome[:, None], covariates, blocks)[0])
    left = standardised(_adjusted(values, np.column_stack([covariates, outcome]), blocks)[0])
    squares = left * left
    # Less what normal samples of this size show, and less three standard errors.
    skews = np.mean(squares * left, axis=0) ** 2 - 6 / rows
    tails = np.mean(squares * squares, axis=0) - 3 * (rows - 1) / (rows + 1)
    skew = max(skews.mean() - 3 * np.sqrt(72 / count) / rows, 0) * np.mean(label**3) ** 2
    tail = max(tails.mean() - 3 * np.sqrt(24 / count / rows), 0) * (np.mean(label**4) - 3)
    z = -ndtri(LEVEL / count / 2)
    excess = tail * (z**4 - 3 * z**2) / 24 + skew * (z**6 - 10 * z**4 + 15 * z**2) / 72
    return bool(1 + excess / rows > _TOLERATED)


def _adjusted(values: Array, covariates: Array, blocks: Array | None) -> tuple[Array, int]:
    """Return the residuals, with 0 for a gap, and their degrees of freedom."""
    known = ~np.isnan(values)
    blocks = np.zeros(len(values), int) if blocks is None else np.unique_inverse(blocks)[1]
    terms = centred_within(standardised(covariates), blocks)
    terms = terms[:, np.abs(terms).max(axis=0) > 1e-9]
    basis = orth(terms, 1e-9) if terms.size else terms
    centred = centred_within(np.nan_to_num(values - known_mean(values)), blocks, known)
    left = residuals(centred, basis) * known
    left[:, np.abs(left).max(axis=0) < 1e-9] = 0
    return left, len(values) - basis.shape[1] - blocks.max() - 1


def _both_tails(weights: Array, score: Array, cumulants: _Cumulants) -> Array:
    p, far = 2 * ndtr(-score), score > 1
    p[far] = sum(_upper_tail(side * weights[:, far], score[far], cumulants) for side in (1, -1))
    return np.minimum(p, 1)


def _upper_tail(weights: Array, score: Array, cumulants: _Cumulants) -> Array:
    """Return the chance that the weighted sum of the rows' centred draws reaches `score`."""
    tilt, curvature, active = np.zeros(len(score)), np.ones(len(score)), np.arange(len(score))
    for _ in range(_STEPS):
        own = weights[:, active]
        tilts = own * tilt[active]
        curvature[active] = np.sum(own * own * cumulants(tilts, 2), axis=0) + 1e-300
        short = score[active] - np.sum(own * cumulants(tilts, 1), axis=0)
        longest = 1 + tilt[active]
        tilt[active] += (
            np.clip(short, *np.outer([-0.5, 1], longest * curvature[active])) / (curvature[active])
        )
        if not len(active := active[np.abs(short) > 1e-4]):
            break
    cumulant = np.sum(cumulants(weights * tilt, 0), axis=0)
    w = np.sqrt(np.maximum(2 * (tilt * score - cumulant), 1e-12))
    v = np.maximum(tilt * np.sqrt(curvature), 1e-12)
    bound = np.exp(-(w**2) / 2)  # Chernoff's, for a score at the end of its range
    return np.clip(ndtr(-w) + bound / np.sqrt(2 * np.pi) * (1 / v - 1 / w), 0, bound)
