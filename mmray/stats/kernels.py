"""Kernel matrices: the Gaussian one between two sets of rows, and the eigenvectors of any."""

import numpy as np

from mmray.common.arrays import Array, slices


def gaussian_kernel(A: Array, B: Array, gamma: float = 1.0) -> Array:
    """exp(-gamma * squared distance), (rows of A, rows of B). Accurate for centred columns."""
    gamma = float(gamma)  # A NumPy float would widen single precision.
    # Doubling a tall factor is cheap, and spares NumPy mirroring a large symmetric product.
    tall = len(A) > A.shape[1]
    kernel = (2 * gamma * A) @ B.T if tall else 2 * gamma * (A @ B.T)
    own, others = gamma * np.vecdot(A, A)[:, None], gamma * np.vecdot(B, B)
    for rows in slices(len(A), 1 + 50_000 // max(len(B), 1)):  # They stay in the cache.
        part = kernel[rows]
        part -= own[rows]
        part -= others
        np.exp(np.minimum(part, 0, out=part), out=part)
    return kernel


def nonzero_eigenpairs(gram: Array) -> tuple[Array, Array]:
    """Return a Gram matrix's eigenvalues that are not zero, and their eigenvectors."""
    values, vectors = np.linalg.eigh(gram)
    real = values > 1e-9 * values[-1]
    return values[real], vectors[:, real]
