"""Measures of agreement between rankings of features."""

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.arrays import ranks, ratio, standardised


def feature_ranks(importances: Array) -> Array:
    """(fits, features) ranks, 1 being a fit's most important feature."""
    return ranks(-importances.T).T


def top_count(asked: int, features: int) -> int:
    """Return how many features count as the top ones. All of them would always agree."""
    return max(min(asked, features // 2), 1)


def top_features(importances: Array, count: int) -> Array:
    """(..., features) booleans. A tie at the boundary is left out, and so is an unused feature,
    because the order of the columns would make either look stable."""
    if count >= importances.shape[-1]:
        return importances > 0
    beyond = -np.partition(-importances, count, axis=-1)[..., [count]]
    return importances > np.maximum(beyond, 0)


def jaccard(selected: Array) -> float:
    """The mean Jaccard index over pairs of rows of (fits, features) booleans."""
    if len(selected) < 2:
        return np.nan
    return float(pair_jaccards(selected.astype(float) @ selected.T).mean())


def pair_jaccards(shared: Array) -> Array:
    """Return the Jaccard index of each two fits, from the (fits, fits) counts of shared
    features."""
    sizes = shared.diagonal()
    return ratio(shared, sizes[:, None] + sizes - shared, 0.0)[np.triu_indices(len(shared), 1)]


def nogueira(selected: Array) -> float:
    """Nogueira, Sechidis and Brown's (2018) index: 1 if all fits agree, 0 for independent picks."""
    if len(selected) < 2:
        return np.nan
    share = selected.mean()
    return float(1 - ratio(selected.var(axis=0, ddof=1).mean(), share * (1 - share)))


def spearman(a: Array, b: Array) -> float:
    """The rank correlation; NaN if either is constant."""
    Z = standardised(ranks(np.column_stack([a, b])))
    return float(np.mean(Z[:, 0] * Z[:, 1])) if Z.any(axis=0).all() else np.nan
