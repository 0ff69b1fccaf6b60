"""P-values for two classes that do not assume normal values.

A t-test's small p-values are too small where a few samples lie far from the rest, as in a feature
that is seldom detected, and one class is small.
"""

import numpy as np
from scipy.linalg import orth
from scipy.special import expit, logit, ndtr, ndtri

from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean, ratio, residuals, standardised
from mmray.stats.linear import centred_within
from mmray.stats.significance import LEVEL

_RAREST, _STEPS, _TOLERATED = 0.005, 30, 1.2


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
    p, far = 2 * ndtr(-score), score > 1
    p[far] = sum(_upper_tail(side * weights[:, far], chance, score[far]) for side in (1, -1))
    return np.minimum(p, 1)


def tails_mislead(values: Array, is_case: Array, covariates: Array, blocks: Array | None) -> bool:
    """Return whether, over all columns, a t-test would give a fifth more false findings than it
    states. This follows from the skewness and kurtosis of the residuals and of the classes."""
    rows, count = values.shape
    label = standardised(_adjusted(1.0 * is_case[:, None], covariates, blocks)[0])
    left = standardised(_adjusted(values, np.column_stack([covariates, is_case]), blocks)[0])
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


def _upper_tail(weights: Array, chance: Array, score: Array) -> Array:
    """The chance that the sum of weights times (case - chance) reaches `score`."""
    odds, tilt, mean = logit(chance), np.zeros(len(score)), np.sum(weights * chance, axis=0)
    curvature, active = np.ones(len(score)), np.arange(len(score))
    for _ in range(_STEPS):
        own = weights[:, active]
        tilted = expit(odds + own * tilt[active])
        curvature[active] = np.sum(own * own * tilted * (1 - tilted), axis=0) + 1e-300
        short = score[active] + mean[active] - np.sum(own * tilted, axis=0)
        longest = 1 + tilt[active]
        tilt[active] += (
            np.clip(short, *np.outer([-0.5, 1], longest * curvature[active])) / (curvature[active])
        )
        if not len(active := active[np.abs(short) > 1e-4]):
            break
    cumulant = np.sum(np.logaddexp(np.log1p(-chance), np.log(chance) + weights * tilt), axis=0)
    w = np.sqrt(np.maximum(2 * (tilt * (score + mean) - cumulant), 1e-12))
    v = np.maximum(tilt * np.sqrt(curvature), 1e-12)
    bound = np.exp(-(w**2) / 2)  # Chernoff's, for a score at the end of its range
    return np.clip(ndtr(-w) + bound / np.sqrt(2 * np.pi) * (1 / v - 1 / w), 0, bound)
