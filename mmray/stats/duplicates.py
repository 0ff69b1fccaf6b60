"""Rows that are the same sample twice."""

import numpy as np

from mmray.common.arrays import Array, slices
from mmray.stats.arrays import normal_scores

_FEWEST_FEATURES = 5
_ENOUGH_FOR_NEAR = 20
_CHUNK = 1024


def duplicate_pairs(X: Array, units: Array) -> list[tuple[int, int]]:
    """Pairs of rows of different `units` that lie far closer together than neighbours usually do.

    With few features, chance brings rows close, so only equal rows count.
    """
    Z = normal_scores(X).astype(np.float32)
    Z = Z[:, Z.any(axis=0)]
    rows, width = Z.shape
    if width < _FEWEST_FEATURES or rows < 8:
        return []
    lengths = np.sum(Z**2, axis=1)
    nearest, closest, usual = np.zeros(rows, int), np.zeros(rows), np.zeros(rows)
    for part in slices(rows, _CHUNK):
        squares = lengths[part, None] + lengths - 2 * Z[part] @ Z.T
        usual[part] = np.partition(squares, 4, axis=1)[:, 4]
        squares[units[part, None] == units] = np.inf
        nearest[part], closest[part] = squares.argmin(axis=1), squares.min(axis=1)
    limit = np.median(usual) * (0.05 if width >= _ENOUGH_FOR_NEAR else 1e-4)
    measured = np.sum(np.nan_to_num(X) != 0, axis=1) >= max(_FEWEST_FEATURES, width // 20)
    twins = np.flatnonzero((closest < limit) & measured & (limit > 1e-9))
    pairs = np.sort([twins, nearest[twins]], axis=0).T.tolist()
    return sorted(set(map(tuple, pairs)))
