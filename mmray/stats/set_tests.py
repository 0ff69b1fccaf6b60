"""Whether sets of features move with the outcome, tested against permuted outcomes.

Permuting the samples keeps the features' correlations, so a set of near copies counts as the one
piece of evidence that it is.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array, slices
from mmray.stats.arrays import means_by, orthonormal_basis, ratio, residuals, standardised
from mmray.stats.association import PermutedTargets

SET_PERMUTATIONS = 999
ALIKE = 0.75
"""Sets are tested as one where this share of the metabolites in either is in both."""
_FARTHEST = 4.0
"""A value counts as at most this many standard deviations from what its covariates predict."""
_VALUES_AT_ONCE = 1_000_000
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

    The covariates are regressed out of both, and the targets' residuals are permuted. A set
    exceeds the rest if its members' mean strength is greater than that of as many random features,
    by more than the correlated noise that the permutations show.
    """
    Z, T = _adjusted(values, targets, covariates, permuted)
    real = T[0].astype(float) @ Z
    strength = np.sqrt(np.mean(real**2, axis=0))
    # How much each feature's strength changes with each of its scores.
    slopes = ratio(real, strength * len(real), 0.0).astype(np.float32)
    sizes = np.array([len(members) for members in sets])
    by_size = [
        (at, np.array([sets[one] for one in at.tolist()]))
        for at in (np.flatnonzero(sizes == size) for size in np.unique(sizes))
    ]
    statistics = np.empty((4, len(sets), len(T)), np.float32)
    for part, z in _scores(Z, T):
        squares, noise = np.einsum("fcp,fcp->fp", z, z), np.einsum("fcp,cf->fp", z, slopes)
        noise -= noise.mean(axis=0)
        for at, members in by_size:
            statistics[:3, at, part] = _without_largest(z[members], squares[members])
            statistics[3, at, part] = noise[members].mean(axis=1)
    spread, rise, fall, excess = statistics
    moves = np.max([_standard(np.cbrt(spread)), _standard(rise), _standard(fall)], axis=0)
    excess += _random_excess(strength, sizes, len(T))
    excess[:, 0] = [strength[members].mean() - strength.mean() for members in sets]
    exceeds = np.where(sizes < len(strength), _pooled_p(_standard(excess)), np.nan)
    return SetTests(real, _pooled_p(moves), exceeds)


def _adjusted(
    values: Array, targets: Array, covariates: Array, permuted: PermutedTargets
) -> tuple[Array, Array]:
    """Return (units, features) and (1 + permutations, contrasts, units) residuals, scaled so that
    their products are z-scores."""
    of_rows = orthonormal_basis(covariates)
    Z = standardised(residuals(standardised(values), of_rows).round(9))
    basis = orthonormal_basis(permuted.centred(means_by(of_rows, permuted.units)))
    Z = _unit_length(residuals(permuted.levels(np.clip(Z, -_FARTHEST, _FARTHEST)), basis))
    left = residuals(permuted.centred(means_by(standardised(targets), permuted.units)), basis)
    T = _unit_length(left)[permuted.orders].transpose(0, 2, 1)
    T = T * ratio(1.0, np.sqrt(np.maximum(1 - np.sum((T @ basis) ** 2, 2, keepdims=True), 0)), 0.0)
    freedom = max(len(Z) - basis.shape[1] - len(np.unique(permuted.strata)), 0)
    return Z.astype(np.float32), (T * np.sqrt(freedom)).astype(np.float32)


def _unit_length(X: Array) -> Array:
    lengths = np.linalg.norm(X, axis=0)
    return X * ratio(1.0, np.where(lengths > 1e-6, lengths, 0), 0.0)


def _scores(Z: Array, T: Array) -> Iterator[tuple[slice, Array]]:
    """Yield some permutations at a time, with their (features, contrasts, permutations) scores."""
    for part in slices(len(T), max(_VALUES_AT_ONCE // (Z.shape[1] * T.shape[1]), 64)):
        own = T[part].T
        z = Z.T @ own.reshape(len(Z), -1)
        yield part, z.reshape(len(z), *own.shape[1:])


def _without_largest(z: Array, squares: Array) -> list[Array]:
    """Return the (sets, permutations) sums of the members' squares, rises and falls. Each leaves
    out its largest term, so that one member cannot carry a set."""
    total = z.sum(axis=1)
    rise, fall = (total - z.max(axis=1)).max(axis=1), (z.min(axis=1) - total).max(axis=1)
    return [squares.sum(axis=1) - squares.max(axis=1), rise, fall]


def _random_excess(strength: Array, sizes: Array, draws: int) -> Array:
    """Return (sets, draws): how far the mean strength of as many random features exceeds all's."""
    rng, excess = np.random.default_rng(0), np.sort(strength - strength.mean())
    distinct, which = np.unique(sizes, return_inverse=True)
    sums = [rng.choice(excess, (more, draws)).sum(axis=0) for more in np.diff(distinct, prepend=0)]
    unreplaced = np.sqrt((len(excess) - distinct) / (len(excess) - 1))
    return (np.cumsum(sums, axis=0) * (unreplaced / distinct)[:, None])[which]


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
