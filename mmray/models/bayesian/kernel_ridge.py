"""Kernel ridge regression, averaged over its noise level and the blocks' shares of the kernel."""

import numpy as np
from scipy.linalg import get_lapack_funcs, lapack
from scipy.special import softmax

from mmray.common.arrays import Array

NOISE_RATIOS = np.geomspace(0.003, 100, 19)
LOT_ROWS = 300
"""The marginal likelihood of more rows than this is taken lot by lot, as its cost is cubic."""


def averaged_fit(kernels: list[Array], targets: Array) -> tuple[Array, Array]:
    """Return dual coefficients, (blocks, rows, targets), and leave-one-out residuals.

    Each noise ratio and each mix of the blocks counts by its marginal likelihood. The residuals
    are those of the mean ratio and mix. So are the coefficients of many rows, which leave little
    doubt about either. The work is done in the kernels' precision.
    """
    centred = [_centred(kernel) for kernel in kernels]
    variances = np.array([max(float(kernel.trace()) / len(targets), 1e-9) for kernel in centred])
    mixes = _block_shares(len(kernels)) / variances
    targets = targets - targets.mean(axis=0)
    lots = -(-len(targets) // LOT_ROWS)
    if lots == 1:
        evidence, paths = _paths(centred, mixes, targets)
    else:
        evidence = np.zeros((len(mixes), len(NOISE_RATIOS)))
        for lot in (slice(start, None, lots) for start in range(lots)):
            own = [_centred(kernel[lot, lot]) for kernel in kernels]
            evidence += _paths(own, mixes, targets[lot] - targets[lot].mean(axis=0))[0]
    weights = softmax(evidence)
    mix = weights.sum(axis=1) @ mixes
    ratio = np.exp(weights.sum(axis=0) @ np.log(NOISE_RATIOS))
    at_means, residuals = ridge_fit(_mixed(centred, mix), targets, ratio)
    if lots == 1:
        duals = np.tensordot(mixes.T[:, :, None] * weights, paths, 2)
    else:
        duals = np.multiply.outer(mix, at_means)
    return duals - duals.mean(axis=1, keepdims=True), residuals  # Their mean is rounding error.


def _paths(kernels: list[Array], mixes: Array, targets: Array) -> tuple[Array, Array]:
    """Return `ridge_path`'s two results, each with the mixes on a first axis."""
    evidence, duals = zip(*(ridge_path(_mixed(kernels, m), targets) for m in mixes), strict=True)
    return np.stack(evidence), np.stack(duals)


def ridge_path(kernel: Array, targets: Array) -> tuple[Array, Array]:
    """Return the log marginal likelihood and the duals, (ratios, rows, targets), at every ratio.

    `kernel` and `targets` are centred, and `kernel` is overwritten. It is reduced to a tridiagonal
    matrix once, which takes a quarter of the time of its eigenvectors.
    """
    rows, count = targets.shape
    sytrd, room, ormqr = get_lapack_funcs(("sytrd", "sytrd_lwork", "ormqr"), [kernel])
    reduced, diagonal, beside, scales, _ = sytrd(kernel.T, 1, int(room(rows)[0]), overwrite_a=True)
    reflectors = np.asfortranarray(reduced[1:, :-1])

    def rotated(values: Array, transposed: str) -> Array:
        rest = ormqr("L", transposed, reflectors, scales, values[1:], values.shape[1])[0]
        return np.vstack([values[:1], rest])

    seen = rotated(targets, "T")
    factors = [lapack.dptsv(diagonal + ratio, beside, seen) for ratio in NOISE_RATIOS]
    pivots, solved = (np.stack([factor[at] for factor in factors]) for at in (0, 2))
    # The constant direction belongs to the intercept, so its term is taken out.
    log_determinant = np.log(pivots).sum(axis=1) - np.log(NOISE_RATIOS)
    misfit = np.maximum(np.tensordot(solved, seen), 1e-30)  # A lot may hold one class alone.
    free_targets = max(count - 1, 1)  # Indicators of three or more classes add up to one.
    evidence = -0.5 * free_targets * ((rows - 1) * np.log(misfit) + log_determinant)
    duals = rotated(solved.transpose(1, 0, 2).reshape(rows, -1), "N")
    return evidence, duals.reshape(rows, -1, count).transpose(1, 0, 2)


def ridge_fit(kernel: Array, targets: Array, ratio: float) -> tuple[Array, Array]:
    """Return the duals, and each row's residual under the fit to all other rows. `kernel` and
    `targets` are centred, and `kernel` is overwritten."""
    rows = len(kernel)
    kernel += 1 / rows  # The intercept's direction would else magnify rounding errors.
    kernel.flat[:: rows + 1] += ratio
    potrf, trtri = get_lapack_funcs(("potrf", "trtri"), [kernel])
    root = potrf(kernel.T, lower=True, overwrite_a=True)[0]
    inverse = trtri(root, lower=True, overwrite_c=True)[0]
    precisions = np.einsum("ij,ij->j", inverse, inverse) - 1 / (rows * (1 + ratio))
    duals = (inverse.T @ (inverse @ targets.astype(inverse.dtype))).astype(np.float64)
    return duals, duals / precisions[:, None]


def _centred(kernel: Array) -> Array:
    means = kernel.mean(axis=0, dtype=np.float64)
    shifts = (means - means.mean() / 2).astype(kernel.dtype)
    centred = kernel - shifts
    centred -= shifts[:, None]
    return centred


def _mixed(kernels: list[Array], mix: Array) -> Array:
    shares = zip(mix.tolist(), kernels, strict=True)
    first, *others = (share * kernel for share, kernel in shares if share)
    for other in others:
        first += other
    return first


def _block_shares(blocks: int) -> Array:
    """Return (mixes, blocks): all blocks alike, each one leading, and each one alone."""
    alone, alike = np.eye(blocks), np.full((1, blocks), 1 / blocks)
    return alone if blocks == 1 else np.vstack([alike, 0.7 * alone + 0.3 * alike, alone])
