"""Exact t-SNE (van der Maaten and Hinton 2008), for cohorts of up to about a thousand rows."""

import numpy as np

from mmray.common.arrays import Array

_EXAGGERATION, _EARLY_STEPS, _STEPS = 12, 100, 400


def tsne(scores: Array, perplexity: float) -> Array:
    """(rows, 2), from principal component scores. It starts at the first two, so it repeats."""
    target = affinities(scores, perplexity).astype(np.float32)
    points = (1e-4 * scores[:, :2] / scores[:, 0].std()).astype(np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    rate = max(len(points) / _EXAGGERATION / 4, 50)
    for steps, pull, momentum in (
        (_EARLY_STEPS, _EXAGGERATION * target, 0.5),
        (_STEPS, target, 0.8),
    ):
        for _ in range(steps):
            slope = _gradient(points, pull)
            gains = np.where(slope * velocity < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
            velocity = momentum * velocity - rate * gains * slope
            points += velocity
    return points.astype(float)


def affinities(X: Array, perplexity: float) -> Array:
    """The joint probabilities, each row's Gaussian being as wide as gives it this perplexity."""
    distances = _squared_distances(X)
    others = ~np.eye(len(X), dtype=bool)
    distances -= distances.min(axis=1, where=others, initial=np.inf, keepdims=True)
    np.fill_diagonal(distances, 0)
    distances /= distances.mean() or 1
    log_sharpness = np.zeros((len(X), 1))
    for step in 8 * 0.5 ** np.arange(18):
        scaled = distances * np.exp(log_sharpness)
        weights = np.exp(-scaled) * others
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * scaled).sum(axis=1, keepdims=True) / total
        log_sharpness += step * np.sign(entropy - np.log(perplexity))
    weights /= 2 * len(X) * total
    return weights + weights.T


def _gradient(points: Array, target: Array) -> Array:
    kernel = _squared_distances(points)
    kernel += 1
    np.reciprocal(kernel, out=kernel)
    np.fill_diagonal(kernel, 0)
    force = kernel * (-1 / kernel.sum())
    force += target
    force *= kernel
    sums = force @ np.column_stack([points, np.ones_like(points[:, 0])])
    return 4 * (sums[:, 2:] * points - sums[:, :2])


def _squared_distances(X: Array) -> Array:
    lengths = np.square(X).sum(axis=1)
    ones = np.ones_like(lengths)
    return np.column_stack([-2 * X, lengths, ones]) @ np.column_stack([X, ones, lengths]).T
