"""Whether each feature by itself is related to the label, under the design's permutations."""

import numpy as np

from mmray.common.arrays import Array, Columns, contrasted
from mmray.stats.arrays import indicators, normal_scores, ratio, standardised
from mmray.stats.significance import pooled_p

_SPREAD_WEIGHT = 0.8
"""Classes differ in level more often than in spread, so spread must show more to count."""
_CHUNK = 4096


def views(X: Array, columns: Columns) -> tuple[Array, Array]:
    """Standardised columns that show the features' values, gaps and levels; and their sources."""
    numbers, gaps = ~columns.categorical, np.isnan(X)
    with_gaps = gaps.any(axis=0)
    parts = [normal_scores(X[:, numbers]), gaps[:, with_gaps]]
    sources = [columns.sources[numbers], columns.sources[with_gaps]]
    for j in np.flatnonzero(~numbers):
        parts.append(indicators(X[:, j]))
        sources.append(np.full(parts[-1].shape[1], columns.sources[j]))
    return standardised(np.hstack(parts, dtype=float)), np.concatenate(sources)


def association_p(Z: Array, sources: Array, n_features: int, labels: Array) -> Array:
    """A p-value per feature, from the strongest difference in level or spread among its `views`.

    `labels` is (1 + permutations, rows), the real labels first. A feature's statistic reads no
    other feature, so the p-value holds however strong the others are.
    """
    classes = np.unique(labels)
    members = [(labels == k).astype(float) for k in classes[contrasted(len(classes))]]
    members = [member - member.mean(axis=1, keepdims=True) for member in members]
    strongest = np.zeros((n_features, len(labels)))
    for start in range(0, Z.shape[1], _CHUNK):
        level = Z[:, start : start + _CHUNK]
        spread = _SPREAD_WEIGHT * _contrasts(members, standardised(level**2))
        both = np.maximum(_contrasts(members, level), spread)
        np.maximum.at(strongest, sources[start : start + _CHUNK], both.T)
    varies = strongest.any(axis=1)
    p = np.ones(n_features)
    if varies.any():
        p[varies] = pooled_p(strongest[varies].T)
    return p


def _contrasts(members: list[Array], Z: Array) -> Array:
    """(1 + permutations, columns): the root of the classes' summed squared z-scores."""
    total = np.zeros((len(members[0]), Z.shape[1]))
    for member in members:
        sums = member @ Z
        sums -= sums[1:].mean(axis=0)
        variance = sums[1:].var(axis=0)
        total += ratio(sums**2, np.where(variance > 1e-12, variance, 0), 0.0)
    return np.sqrt(total)
