"""The signal test: whether a block of features is related to the outcome at all.

Its statistic is computed alike for the real and the permuted targets, so the test is exact. All
that is costly ignores the targets and is done once; a permutation is a row of a matrix product.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import logsumexp

from mmray.common.arrays import Array, slices
from mmray.stats.arrays import ratio
from mmray.stats.association import COLUMNS_AT_ONCE, PermutedTargets, squared_scores
from mmray.stats.kernels import nonzero_eigenpairs
from mmray.stats.likeness import unit_rows

# Each score's share of the evidence, in the order of `_scores`.
_SHARES = np.array([0.2, 0.1, 0.1, 0.25, 0.1, 0.1, 0.15])
_PENALTIES = np.array([1e6, 10, 1])
"""The ridge penalties, in median eigenvalues. The first gives the sum of squared scores."""
_SHARPNESS = 0.35
"""At 0.5 a few markers count as the strongest alone; towards 0 all features count alike."""
_ROWS_AT_ONCE = 1_000


def block_evidence(Z: Array, permuted: PermutedTargets) -> Array:
    """Return the log evidence of a signal in the standardised columns `Z`, per row of targets.

    Each score is put on the scale of minus its log p-value, so their weighted mean is a harmonic
    mean of p-values (Wilson, 2019), which follows the strongest.
    """
    if not Z.shape[1] or not permuted.values.size:
        return np.zeros(len(permuted.values))
    scores = _scores(Z, permuted)
    low, high = np.quantile(scores, [0.8, 0.98], axis=1, keepdims=True)
    tail = np.maximum(high - low, scores.std(axis=1, keepdims=True) / 4)
    surprise = np.log(10) * ratio(scores - low, np.where(tail > 1e-7, tail, 0), 0.0)
    return logsumexp(surprise, axis=0, b=_SHARES[:, None])


def joint_evidence(blocks: Iterable[Array]) -> Array:
    """Return the evidence of several blocks. One block can carry it, and several add up."""
    return np.sum([np.logaddexp(0, evidence) for evidence in blocks], axis=0)


def _scores(Z: Array, permuted: PermutedTargets) -> Array:
    """Return (scores, 1 + permutations): three for many small effects; one each for a few markers,
    a few beneath what the features share (such as dilution) and a few that differ in spread; and
    one for curves and interactions."""
    targets, levels = permuted.values, permuted.levels(Z)
    flat = targets.reshape(-1, len(levels))
    variances, axes = _principal_axes(levels)
    typical = np.median(variances) if len(variances) else 1.0
    kept = variances[:, None] / (variances[:, None] + typical * _PENALTIES)
    rotated = flat @ axes
    # The ridge fits' products with the targets, without each unit's pull on its own fit.
    dense = (rotated**2 @ kept - flat**2 @ (axes**2 @ kept)) * (1 + _PENALTIES)
    unexplained = (flat - rotated * kept[:, 1] @ axes.T).reshape(targets.shape)
    parts = slices(Z.shape[1], COLUMNS_AT_ONCE)
    return np.vstack(
        [
            dense.reshape(len(targets), -1, len(_PENALTIES)).sum(axis=1).T,
            _markers(targets, (levels[:, part] for part in parts)),
            _markers(unexplained, (levels[:, part] for part in parts)),
            _markers(targets, (permuted.spreads(Z[:, part]) for part in parts)),
            _interactions(flat, permuted.by_unit(Z)).reshape(len(targets), -1).sum(axis=1),
        ]
    )


def _principal_axes(Z: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of Z Z' that are not zero, and their (rows, axes) eigenvectors."""
    wide = len(Z) <= Z.shape[1]
    values, vectors = nonzero_eigenpairs(Z @ Z.T if wide else Z.T @ Z)
    return values, vectors if wide else Z @ (vectors / np.sqrt(values))


def _markers(targets: Array, parts: Iterable[Array]) -> Array:
    """Return a soft maximum of the columns' scores: a Bayes factor for one of them mattering."""
    total = np.full(len(targets), -np.inf)
    for Z in parts:
        scores = _SHARPNESS * squared_scores(targets, Z)
        top = scores.max(axis=1, keepdims=True)
        total = np.logaddexp(total, top[:, 0] + np.log(np.exp(scores - top).sum(axis=1)))
    return total


def _interactions(targets: Array, Z: Array) -> Array:
    """Return, per row of `targets`, its quadratic form in the units' squared cosines. That is the
    sum of squared scores over all products of two columns."""
    directions, total = unit_rows(Z), np.zeros(len(targets))
    for start in range(0, len(Z), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        kernel = np.tril((directions[start:stop] @ directions[:stop].T) ** 2, start - 1)
        total += np.vecdot(targets[:, :stop] @ kernel.T, targets[:, start:stop])
    return total
