"""Whether a block is related to the outcome among subjects who are alike in the baseline."""

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.adjustment import adjustment, orthonormal
from mmray.stats.arrays import means_by, numbered, ratio, residuals, sums_by
from mmray.stats.significance import permutation_p

_CHUNK = 2048
_FEWEST_FREE = 8


def added_value_p(
    targets: Array, Z: Array, linear: Array, numbers: Array, groups: Array | None, flips: int = 999
) -> float:
    """Return the p-value for "given the baseline, the block says nothing of the outcome".

    `Z` and `linear` are the views of the block and of the baseline, and `numbers` the baseline's
    numeric columns. Several `targets` are each tested, with Bonferroni. NaN if too few subjects.
    """
    units = numbered(groups, len(targets))
    independent = len(np.unique(np.column_stack([units, targets > targets.mean(axis=0)]), axis=0))
    if independent > units.max() + 1:
        # A sample is also compared with its partner, so the partner's baseline counts.
        means = [means_by(X, units)[units] for X in (linear, numbers)]
        linear, numbers = np.hstack([linear, means[0]]), np.hstack([numbers, numbers - means[1]])
    p_values = []
    for target in ratio(targets - targets.min(axis=0), np.ptp(targets, axis=0), 0.0).T:
        basis = adjustment(linear, numbers, target, Z, independent)
        p_values.append(_flip_test(*_by_subject(residuals(target, basis), Z, basis, units), flips))
    return float(np.minimum(np.min(p_values) * len(p_values), 1))


def _by_subject(left: Array, Z: Array, basis: Array, units: Array) -> tuple[Array, Array, Array]:
    """One independent row per subject: the contrast of its rows along what is `left` of the label.

    For repeated samples that is about their mean, and for a pair their difference.
    """
    lengths = np.sqrt(np.bincount(units, left**2))
    contrast = ratio(left, lengths[units], 0.0)[:, None]
    kept = lengths > 1e-6
    if not kept.any():
        return lengths[kept], Z[:0], basis[:0]
    return (
        lengths[kept],
        sums_by(contrast * Z, units)[kept],
        orthonormal(sums_by(contrast * basis, units)[kept]),
    )


def _flip_test(left: Array, Z: Array, basis: Array, flips: int) -> float:
    """Flip the signs of the subjects' residuals, and double the better of two p-values.

    The sum of squared scores (Goeman's global test) finds many small effects and the largest
    standardised score a single one. Each flip is projected off the basis as the real residuals
    were, and loses the part of its sum that is due to some subjects' being noisier than others.
    """
    if not len(left):
        return 1.0  # The baseline gives every label.
    if len(left) - basis.shape[1] < _FEWEST_FREE:
        return np.nan
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(left), flips + 1))
    signs[:, 0] = 1
    flipped = residuals(signs * left[:, None], basis).T
    squares = flipped**2
    free = 1 - np.sum(basis**2, axis=1, keepdims=True)
    total, largest, noise = np.zeros(flips + 1), np.zeros(flips + 1), np.zeros(len(left))
    for start in range(0, Z.shape[1], _CHUNK):
        part = residuals(Z[:, start : start + _CHUNK], basis)
        spread = np.sqrt(np.mean(part**2, axis=0))
        part = part[:, spread > 1e-6] / spread[spread > 1e-6]
        own = ratio(part**2, np.where(free > 1e-6, free, 0), 0.0)
        scores = (flipped @ part) ** 2
        total += scores.sum(axis=1)
        noise += own.sum(axis=1)
        largest = np.maximum(largest, ratio(scores, squares @ own, 0.0).max(axis=1, initial=0))
    total = (total - squares @ _unmixed(noise, basis)) / squares.sum(axis=1)
    both = np.column_stack([total, largest])
    return float(2 * permutation_p(both[0], both[1:]).min())


def _unmixed(noise: Array, basis: Array) -> Array:
    """Each row's own variance, from `noise`, in which projection has mixed in the other rows'."""
    leverage = np.sum(basis**2, axis=1)
    free, own = np.maximum(1 - leverage, 1e-6), noise
    for _ in range(5):
        mixed = own * (1 - 2 * leverage) + np.sum(basis @ ((basis.T * own) @ basis) * basis, axis=1)
        own = own + noise - mixed / free
    return own
