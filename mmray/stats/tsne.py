"""Exact t-SNE (van der Maaten and Hinton, 2008) for up to some hundreds of rows.

There, whole matrices in single precision are several times quicker than scikit-learn's tree, and
spare the report its import. The descent is scikit-learn's, with a step in proportion to the rows.
"""

import numpy as np

from mmray.common.arrays import Array

_SCHEDULE = [(250, 12.0, 0.5), (150, 1.0, 0.8)]
"""Each phase's steps, exaggeration of the attraction, and momentum."""


def tsne(X: Array, start: Array, perplexity: float) -> Array:
    """Return a (rows, 2) map of the rows of `X`, descending from the map `start`."""
    joint = affinities(X, perplexity).astype(np.float32)
    points = start.astype(np.float32)
    for steps, exaggeration, momentum in _SCHEDULE:
        attraction, move, gains = exaggeration * joint, np.zeros_like(points), np.ones_like(points)
        rate = len(X) / (4 * exaggeration)
        for _ in range(steps):
            slope = _gradient(points, attraction)
            gains = np.maximum(np.where(move * slope < 0, gains + 0.2, gains * 0.8), 0.01)
            move = momentum * move - rate * gains * slope
            points = points + move
    return points.astype(np.float64)


def affinities(X: Array, perplexity: float) -> Array:
    """Return the joint probabilities of neighbours. Each row's Gaussian kernel has the width that
    gives it `perplexity` neighbours, found by bisecting the logarithm of its precision."""
    rows, squares = len(X), np.vecdot(X, X)
    others = ~np.eye(rows, dtype=bool)
    distances = (squares - 2 * X @ X.T)[others].reshape(rows, -1)
    distances -= distances.min(axis=1, keepdims=True)
    distances = (distances / max(distances.mean(), 1e-300)).astype(np.float32)
    precision = np.ones((rows, 1), np.float32)
    for step in 0.5 ** np.arange(-2, 14, dtype=np.float32):
        energies = np.minimum(precision * distances, 60)
        shares = np.exp(-energies)
        totals = shares.sum(axis=1)
        entropy = np.log(totals) + np.vecdot(shares, energies) / totals
        precision *= np.exp(step * np.sign(entropy - np.log(perplexity)))[:, None]
    joint = np.zeros((rows, rows))
    joint[others] = (shares / totals[:, None]).ravel()
    return (joint + joint.T) / (2 * rows)


def _gradient(points: Array, attraction: Array) -> Array:
    """Return the slope of the Kullback-Leibler divergence at the map `points`."""
    squares, ones = np.vecdot(points, points), np.ones(len(points), points.dtype)
    left = np.column_stack([-2 * points, squares + 1, ones])
    right = np.column_stack([points, ones, squares])
    near = np.reciprocal(left @ right.T)
    np.fill_diagonal(near, 0)
    sums = (attraction * near) @ right - (near * near) @ right / (near @ ones).sum()
    return 4 * (sums[:, 2:3] * points - sums[:, :2])
