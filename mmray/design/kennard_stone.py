"""Kennard-Stone's choice of training rows that span each class."""

import numpy as np
from scipy.spatial.distance import cdist

from mmray.common.arrays import Array, slices
from mmray.stats.arrays import means_by
from mmray.stats.folds import Split, held_out, units
from mmray.stats.pca import sum_pca

COMPONENTS = 5
_CHUNK = 256


def kennard_stone(points: Array, count: int) -> Array:
    """Positions of `count` rows: the two farthest apart, then each time the row farthest from
    those chosen (Kennard and Stone 1969). Ties go to the earlier row."""
    parts = slices(len(points), _CHUNK)
    reach = [cdist(points[part], points, "sqeuclidean").max(axis=1) for part in parts]
    row, nearest = np.concatenate(reach).argmax(), np.full(len(points), np.inf)
    chosen = np.empty(count, int)
    for place in range(count):
        chosen[place] = row
        np.minimum(nearest, np.square(points - points[row]).sum(axis=1), out=nearest)
        nearest[row] = -1
        row = nearest.argmax()
    return chosen


def kennard_stone_split(
    X: Array, blocks: Array, y: Array, groups: Array | None, test_size: float
) -> Split:
    """Train on the rows that span each class's own SUM-PCA super-scores, and test on the rest.

    `X` is preprocessed and `blocks` names each column's block. A group is chosen whole, by its
    mean scores in every class side by side, and counts in the stratum that `holdout` gives it.
    """
    unit_of_row, strata = units(y, groups)
    places = []
    for label in np.unique(y):
        owners = unit_of_row[y == label]
        scores = sum_pca(X[y == label], blocks, COMPONENTS).scores
        places.append(np.zeros((len(strata), COMPONENTS)))
        places[-1][np.unique(owners), : scores.shape[1]] = means_by(scores, owners)
    points, is_test = np.hstack(places), np.ones(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        held = held_out(len(members), test_size)
        is_test[members[kennard_stone(points[members], len(members) - held)]] = False
    return Split.testing(is_test[unit_of_row])
