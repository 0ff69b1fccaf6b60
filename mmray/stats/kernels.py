"""The Gaussian kernel between two sets of rows."""

import numpy as np

from mmray.common.arrays import Array


def gaussian_kernel(A: Array, B: Array, gamma: float = 1.0) -> Array:
    """exp(-gamma * squared distance), (rows of A, rows of B). Accurate for centred columns."""
    gamma = float(gamma)  # A NumPy float would widen single precision.
    # Doubling a tall factor is cheap, and spares NumPy mirroring a large symmetric product.
    tall = len(A) > A.shape[1]
    kernel = (2 * gamma * A) @ B.T if tall else 2 * gamma * (A @ B.T)
    own, others = gamma * np.vecdot(A, A)[:, None], gamma * np.vecdot(B, B)
    step = 1 + 50_000 // max(len(B), 1)  # Rows that stay in the cache
    for start in range(0, len(A), step):
        part = kernel[start : start + step]
        part -= own[start : start + step]
        part -= others
        np.exp(np.minimum(part, 0, out=part), out=part)
    return kernel
