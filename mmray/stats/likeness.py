"""The similarity of rows, which tells whether some come from one person."""

from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, which keeps refusals quick.

from mmray.common.arrays import Array
from mmray.stats.arrays import (
    indicators,
    less_means_by,
    normal_scores,
    ratio,
    standardised,
    sums_by,
)

_ENOUGH_FEATURES = 20
_FEWEST_ROWS, _MOST_ROWS = 12, 5000
"""The limits of `alike_clusters`, which holds the likeness of all pairs in memory."""
_MANY, _FEW = 0.4, 0.08
"""The shares of the rows with a partner that count as many, and as a few."""


class Likeness(NamedTuple):
    """The mean likeness of some pairs of rows, and its z-score against unrelated rows."""

    mean: float
    z: float


def well_measured(X: Array, most: int) -> Array:
    """Return at most `most` evenly spaced columns. Those with many gaps or zeros are left out if
    enough others remain, since they follow the run rather than the person."""
    measured = np.flatnonzero(np.mean(np.isnan(X) | (X == 0), axis=0) < 0.2)
    columns = measured if len(measured) >= _ENOUGH_FEATURES else np.arange(X.shape[1])
    return X[:, columns[:: 1 + len(columns) // (most + 1)]]


def profiles(X: Array) -> Array:
    """Return the normal scores of the columns that vary, with gaps as low values."""
    Z = standardised(normal_scores(np.where(np.isnan(X), -np.inf, X)))
    return Z[:, Z.any(axis=0)]


def directions(Z: Array, classes: Array, damped: bool = True) -> Array:
    """Return rows of length 1 whose products are their likeness, beyond sharing a class.

    The strongest components are `damped`, since many unrelated rows share them.
    """
    D = less_means_by(Z, classes)
    if damped:
        wide = len(D) <= D.shape[1]
        variances, axes = np.linalg.eigh(D @ D.T if wide else D.T @ D)
        strengths = np.sqrt(np.maximum(variances, 0))
        kept = np.minimum(strengths, strengths[-1 - min(len(D) // 12, D.shape[1] // 3)])
        D = axes * kept if wide else D @ (axes * ratio(kept, strengths, 0.0))
    # Centring makes the rows of a class unlike each other, which a column per class undoes.
    shared = indicators(classes) / np.sqrt(np.maximum(np.bincount(classes) - 1, 1))
    return unit_rows(np.hstack([unit_rows(D), shared]))


def unit_rows(Z: Array) -> Array:
    return ratio(Z, np.linalg.norm(Z, axis=1, keepdims=True), 0.0)


def chance_spread(D: Array) -> float:
    """Return the robust standard deviation of the likeness of two rows, from up to 300 rows."""
    some = D[:: 1 + len(D) // 300]
    pairs = (some @ some.T)[np.triu_indices(len(some), 1)]
    return float(1.4826 * np.median(np.abs(pairs - np.median(pairs))))


def likeness_within(D: Array, codes: Array, apart: Array, spread: float) -> Likeness:
    """Return the likeness of the pairs that share a code, but not one of `apart`."""
    finer = codes * (apart.max() + 1) + apart
    pairs = (_squared_sizes(codes) - _squared_sizes(finer)) / 2
    if not pairs or not spread:
        return Likeness(0.0, 0.0)
    mean = (np.sum(sums_by(D, codes) ** 2) - np.sum(sums_by(D, finer) ** 2)) / 2 / pairs
    return Likeness(float(mean), float(mean * np.sqrt(pairs) / spread))


def alike_clusters(D: Array) -> Array | None:
    """Return a number for each row, shared by rows that are far more alike than the rest.

    None unless there are many such clusters, since any cohort has a few rows that are rather
    alike. They must also stand apart or be of one size, which neighbours in a run do not.
    """
    if not _FEWEST_ROWS <= len(D) <= _MOST_ROWS:
        return None
    G = (D @ D.T).astype(np.float32)
    np.fill_diagonal(G, -1)
    if not (least := _partners_likeness(G)):
        return None
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(np.maximum(1 - G[np.triu_indices(len(G), 1)], 0), "average")
    clusters = fcluster(tree, 1 - least, "distance")
    sizes = np.bincount(clusters)[clusters]
    if (joined := sizes > 1).sum() < max(_FEW * len(G), 6):
        return None
    same = (clusters[:, None] == clusters)[joined]
    inside = (np.sum(G[joined], axis=1, where=same) + 1) / (sizes[joined] - 1)
    outside = np.max(G[joined], axis=1, where=~same, initial=0)
    regular = np.bincount(sizes[joined]).max() >= 0.7 * len(G)
    inside, outside = np.arctanh(np.clip([inside, outside], 1e-6, 0.999))
    apart = np.median(outside / inside) < (0.75 if regular else 0.42)
    return clusters if apart and np.median(inside) > max(0.25, 3 * chance_spread(D)) else None


def _partners_likeness(G: Array) -> float:
    """Return the least likeness of partners, or 0 if too few rows stand out as having one."""
    rows = len(G)
    farther = min(max(12, rows // 20), rows // 4)
    nearest, far = np.arctanh(-np.partition(-G, [0, farther])[:, [0, farther]].clip(-0.999, 0)).T
    # The likeness of a row's nearest stranger is extrapolated from that of a farther neighbour.
    stranger = far * scipy.special.ndtri(0.6 / rows) / scipy.special.ndtri((farther + 0.6) / rows)
    stranger = np.maximum(stranger, np.median(stranger))
    for times, share in ((1.4, _MANY), (2, _FEW)):
        if np.mean(partnered := nearest > times * stranger) >= share:
            usual = np.tanh([np.median(stranger), np.median(nearest[partnered])])
            return float(max(usual[0], 0.65 * usual[1]))
    return 0.0


def _squared_sizes(codes: Array) -> int:
    return int(np.sum(np.unique(codes, return_counts=True)[1] ** 2))
