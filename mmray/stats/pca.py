"""Principal components of one block or of several, and Hotelling's ellipse around scores."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevr
from scipy.special import fdtri

from mmray.common.arrays import Array
from mmray.common.threads import one_thread

_ROUNDING = 1e-10
"""A component with this share of the first one's variance is rounding error."""


class Components(NamedTuple):
    """`scores` is (rows, components) and `loadings`, orthonormal, (features, components).
    `explained` is each component's share of the total variance."""

    scores: Array
    loadings: Array
    explained: Array


def pca(X: Array, count: int) -> Components:
    """The first `count` components of the centred columns, or as many as the rank allows.
    Each is signed so that its largest loading is positive."""
    Z = X - X.mean(axis=0)
    loadings, squares = principal_axes(Z, count)
    loadings *= np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(len(squares))])
    return Components(Z @ loadings, loadings, squares / np.vdot(Z, Z))


def principal_axes(Z: Array, count: int) -> tuple[Array, Array]:
    """The leading loadings of a centred matrix, and the sum of squares along each."""
    wide = Z.shape[1] > len(Z)
    products = Z @ Z.T if wide else Z.T @ Z
    size = len(products)
    # LAPACK directly: SciPy's `eigh` takes longer to check a small matrix than to solve it.
    with one_thread(Z.size):
        values, vectors, found, _, failed = dsyevr(
            products.T, range="I", il=max(size - count, 0) + 1, iu=size, overwrite_a=True
        )
    if failed:
        raise np.linalg.LinAlgError("The principal components did not converge.")
    values, vectors = values[:found][::-1], vectors[:, ::-1]
    rank = np.count_nonzero(values > _ROUNDING * values[0])
    values, vectors = values[:rank], vectors[:, :rank]
    return Z.T @ (vectors / np.sqrt(values)) if wide else vectors.copy(), values


def sum_pca(X: Array, blocks: Array, count: int) -> Components:
    """PCA of blocks that are scaled to equal total variance (Smilde, Westerhuis and de Jong 2003).
    `blocks` names each column's block. The scores are the super-scores; one block is plain PCA."""
    codes = np.unique(blocks, return_inverse=True)[1]
    variances = np.bincount(codes, X.var(axis=0))
    factors = np.sqrt(variances.mean() / np.where(variances > 1e-20, variances, np.inf))
    return pca(X * factors[codes], count)


def block_contributions(loadings: Array, blocks: Array) -> dict[str, Array]:
    """Each block's share of each component: the sum of its squared loadings."""
    return {block: np.square(loadings[blocks == block]).sum(axis=0) for block in np.unique(blocks)}


def hotelling_ellipse(points: Array, level: float = 0.95, vertices: int = 100) -> Array:
    """(vertices, 2): the outline that holds a new row like `points`, (rows, 2), with probability
    `level`. Empty for fewer than three rows."""
    n = len(points)
    if n < 3:
        return np.empty((0, 2))
    limit = 2 * (n * n - 1) / (n * (n - 2)) * fdtri(2, n - 2, level)
    variances, axes = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, vertices)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return points.mean(axis=0) + circle * np.sqrt(limit * np.maximum(variances, 0)) @ axes.T
