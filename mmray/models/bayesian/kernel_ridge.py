"""Kernel ridge regression, averaged over its noise level and the blocks' shares of the kernel."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import softmax

from mmray.common.arrays import Array

NOISE_RATIOS = np.geomspace(0.003, 100, 19)


def averaged_fit(kernels: list[Array], targets: Array) -> tuple[Array, Array]:
    """Return dual coefficients, (blocks, rows, targets), and leave-one-out residuals.

    Each noise ratio and each mix of the blocks counts by its marginal likelihood. The residuals
    are those of the mean ratio and mix.
    """
    centred = [_centred(kernel) for kernel in kernels]
    variances = np.array([max(kernel.trace() / len(targets), 1e-9) for kernel in centred])
    mixes = _block_shares(len(kernels)) / variances
    targets = targets - targets.mean(axis=0)
    paths = [ridge_path(_mixed(centred, mix), targets) for mix in mixes]
    evidence, duals = map(np.stack, zip(*paths, strict=True))
    weights = softmax(evidence)
    ratio = np.exp(weights.sum(axis=0) @ np.log(NOISE_RATIOS))
    return (
        np.tensordot(mixes.T[:, :, None] * weights, duals, 2),
        left_out_residuals(_mixed(centred, weights.sum(axis=1) @ mixes), targets, ratio),
    )


def ridge_path(kernel: Array, targets: Array) -> tuple[Array, Array]:
    """Return the log marginal likelihood and the duals, (ratios, rows, targets), at every ratio.

    `kernel` and `targets` are centred, and `kernel` is overwritten. It is reduced to a tridiagonal
    matrix once, which takes a quarter of the time of its eigenvectors.
    """
    rows, count = targets.shape
    room = int(lapack.dsytrd_lwork(rows)[0])
    reduced, diagonal, beside, scales, _ = lapack.dsytrd(kernel.T, 1, room, overwrite_a=True)
    reflectors = np.asfortranarray(reduced[1:, :-1])

    def rotated(values: Array, transposed: str) -> Array:
        rest = lapack.dormqr("L", transposed, reflectors, scales, values[1:], values.shape[1])[0]
        return np.vstack([values[:1], rest])

    seen = rotated(targets, "T")
    factors = [lapack.dptsv(diagonal + ratio, beside, seen) for ratio in NOISE_RATIOS]
    pivots, solved = (np.stack([factor[at] for factor in factors]) for at in (0, 2))
    # The constant direction belongs to the intercept, so its term is taken out.
    log_determinant = np.log(pivots).sum(axis=1) - np.log(NOISE_RATIOS)
    misfit = np.tensordot(solved, seen)
    free_targets = max(count - 1, 1)  # Indicators of three or more classes add up to one.
    evidence = -0.5 * free_targets * ((rows - 1) * np.log(misfit) + log_determinant)
    duals = rotated(solved.transpose(1, 0, 2).reshape(rows, -1), "N")
    return evidence, duals.reshape(rows, -1, count).transpose(1, 0, 2)


def left_out_residuals(kernel: Array, targets: Array, ratio: float) -> Array:
    """Return each row's residual under the fit to all other rows. `kernel` and `targets` are
    centred, and `kernel` is overwritten."""
    rows = len(kernel)
    kernel.flat[:: rows + 1] += ratio
    root = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True)[0]
    inverse = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
    precisions = np.einsum("ij,ij->j", inverse, inverse) - 1 / (rows * ratio)
    return inverse.T @ (inverse @ targets) / precisions[:, None]


def _centred(kernel: Array) -> Array:
    shifts = kernel.mean(axis=0)
    shifts -= shifts.mean() / 2
    centred = kernel - shifts
    centred -= shifts[:, None]
    return centred


def _mixed(kernels: list[Array], mix: Array) -> Array:
    first, *others = (share * kernel for share, kernel in zip(mix, kernels, strict=True) if share)
    for other in others:
        first += other
    return first


def _block_shares(blocks: int) -> Array:
    """Return (mixes, blocks): all blocks alike, each one leading, and each one alone."""
    alone, alike = np.eye(blocks), np.full((1, blocks), 1 / blocks)
    return alone if blocks == 1 else np.vstack([alike, 0.7 * alone + 0.3 * alike, alone])
