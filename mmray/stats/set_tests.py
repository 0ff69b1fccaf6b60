"""Whether sets of features move with the outcome, tested against permuted outcomes.

Permuting the samples keeps the features' correlations, so a set of near copies counts as the one
piece of evidence that it is.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mmray.common.arrays import Array
from mmray.stats.arrays import means_by, ratio, residuals, standardised
from mmray.stats.association import PermutedTargets

SET_PERMUTATIONS = 999
_FARTHEST = 4.0
"""A value counts as at most this many standard deviations from what its covariates predict."""
_VALUES_AT_ONCE = 250_000
_TIE = 1e-4


class SetTests(NamedTuple):
    """`z` is (contrasts, features), each feature's adjusted score. Per set, `moves` is the p-value
    for any change, and `exceeds` that for a greater change than in the other features."""

    z: Array
    moves: Array
    exceeds: Array


def set_tests(
    values: Array,
    targets: Array,
    covariates: Array,
    permuted: PermutedTargets,
    sets: Sequence[Array],
) -> SetTests:
    """Test `sets` of two or more columns of `values` against the (rows, contrasts) `targets`.

    The covariates are regressed out of both, and what is left of the targets is permuted.
    """
    Z, T = _adjusted(values, targets, covariates, permuted)
    statistics = np.empty((4, len(sets), len(T)), np.float32)
    sizes = np.array([len(members) for members in sets])
    by_size = [
        (at, np.array([sets[one] for one in at]))
        for at in (np.flatnonzero(sizes == size) for size in np.unique(sizes))
    ]
    count = Z.shape[1]
    # The features' strengths are replaced by the squares that noise would show at their ranks.
    by_rank = np.float32(ndtri(0.5 + np.arange(1, count + 1) / (2 * count + 2)) ** 2)
    for part, z in _scores(Z, T, max(count, sizes.max())):
        squares = np.square(z).mean(axis=1)
        ranked = np.empty_like(squares)
        np.put_along_axis(ranked, squares.argsort(axis=1), by_rank, axis=1)
        by_feature = [np.ascontiguousarray(one.T) for one in (z, squares, ranked)]
        for at, members in by_size:
            statistics[:, at, part] = _statistics(*by_feature, members)
    spread, rise, fall, standing = statistics
    moves = np.max([_standard(np.cbrt(spread)), _standard(rise), _standard(fall)], axis=0)
    exceeds = np.where(sizes < count, _pooled_p(_standard(np.cbrt(standing))), np.nan)
    return SetTests(T[0].astype(float) @ Z, _pooled_p(moves), exceeds)


def _adjusted(
    values: Array, targets: Array, covariates: Array, permuted: PermutedTargets
) -> tuple[Array, Array]:
    """Return (units, features) and (1 + permutations, contrasts, units) residuals, scaled so that
    their products are z-scores."""
    of_rows = _basis(covariates)
    Z = standardised(residuals(standardised(values), of_rows).round(9))
    basis = _basis(permuted.centred(means_by(of_rows, permuted.units)))
    Z = _unit_length(residuals(permuted.levels(np.clip(Z, -_FARTHEST, _FARTHEST)), basis))
    left = residuals(permuted.centred(means_by(standardised(targets), permuted.units)), basis)
    T = _unit_length(left)[permuted.orders].transpose(0, 2, 1)
    T = T * ratio(1.0, np.sqrt(np.maximum(1 - np.sum((T @ basis) ** 2, 2, keepdims=True), 0)), 0.0)
    freedom = max(len(Z) - basis.shape[1] - len(np.unique(permuted.strata)), 0)
    return Z.astype(np.float32), (T * np.sqrt(freedom)).astype(np.float32)


def _basis(X: Array) -> Array:
    """Return an orthonormal basis of the columns of `X` that are not all but zero."""
    vectors, lengths, _ = np.linalg.svd(X, full_matrices=False)
    return vectors[:, lengths > 1e-7]


def _unit_length(X: Array) -> Array:
    lengths = np.linalg.norm(X, axis=0)
    return X * ratio(1.0, np.where(lengths > 1e-6, lengths, 0), 0.0)


def _scores(Z: Array, T: Array, width: int) -> Iterator[tuple[slice, Array]]:
    """Yield some permutations at a time, with their (permutations, contrasts, features) scores."""
    step = max(_VALUES_AT_ONCE // (width * T.shape[1]), 64)
    for start in range(0, len(T), step):
        own = T[start : start + step]
        yield slice(start, start + step), (own.reshape(-1, len(Z)) @ Z).reshape(*own.shape[:2], -1)


def _statistics(z: Array, squares: Array, ranked: Array, members: Array) -> list[Array]:
    """Return four (sets, permutations) sums over the (sets, size) `members`: of their squares,
    their rises and their falls, each without the largest so that one member cannot carry a set,
    and of their ranks' scores."""
    signed, own = z[members], squares[members]
    total = signed.sum(axis=1)
    rise, fall = (total - signed.max(axis=1)).max(axis=1), (signed.min(axis=1) - total).max(axis=1)
    return [own.sum(axis=1) - own.max(axis=1), rise, fall, ranked[members].sum(axis=1)]


def _standard(statistics: Array) -> Array:
    spread = statistics.std(axis=1, keepdims=True)
    centred = statistics - statistics.mean(axis=1, keepdims=True)
    return centred / np.where(spread > _TIE, spread, np.inf)


def _pooled_p(scores: Array) -> Array:
    """Return a p-value per row of (sets, 1 + permutations) standard scores, the real one first.

    It is the share of all sets' scores that are as high, which can be as small as many tests need,
    but never less than the share of the set's own permutations that are.
    """
    real, pool = scores[:, :1] - _TIE, np.sort(scores, axis=None)
    own = np.sum(scores[:, 1:] >= real, axis=1) / scores.shape[1]
    return np.maximum(1 - pool.searchsorted(real[:, 0]) / len(pool), own)
