"""Extremely randomised regression trees (Geurts, Ernst and Wehenkel 2006) on Newton's statistics.

Each row has a slope and a curvature: its residual and 1 for squared error, or its events less the
expected ones and the expected ones for the log-rank test. A node tries one random cut on each of a
share of the features, and takes the one with the largest sum of slope² / curvature.
"""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

FEWEST_TRIED = 8


class Trees(NamedTuple):
    """Nodes in one list. `feature` is -1 for a leaf, and a right child follows its `left` sibling.
    `means` is each node's mean slope and curvature, and `gains` each feature's sum of gains."""

    roots: Array
    feature: Array
    cut: Array
    left: Array
    means: Array
    gains: Array


def grow(
    X: Array, statistics: Array, trees: int, share: float, least: int, rng: np.random.Generator
) -> tuple[Trees, Array]:
    """Return the trees, and each row's means over the trees that did not see it.

    `statistics` is (rows, 2). A tree sees four fifths of the rows, and a leaf at least `least`.
    """
    # Neighbouring columns are tried together, which is quick, so they are shuffled first.
    order = rng.permutation(X.shape[1])
    values = np.ascontiguousarray(X[:, order], np.float32)
    seen = rng.permuted(np.tile(np.arange(len(X)) % 5 < 4, (trees, 1)), axis=1)
    tried = min(max(round(share * len(order)), FEWEST_TRIED), len(order))
    grown = Trees(*_grown(values, statistics, seen, tried, least, int(rng.integers(2**31))))
    feature = np.where(grown.feature < 0, -1, order[grown.feature])
    grown = grown._replace(feature=feature, gains=grown.gains[order.argsort()] / trees)
    return grown, _leaf_means(*grown[:5], X.astype(np.float32), ~seen)


def leaf_means(trees: Trees, X: Array) -> Array:
    """Return (rows, 2): the mean over the trees of each row's leaf's `means`."""
    every = np.ones((len(trees.roots), len(X)), bool)
    return _leaf_means(*trees[:5], X.astype(np.float32), every)


@njit(cache=True)
def _leaf_means(
    roots: Array, feature: Array, cut: Array, left: Array, means: Array, X: Array, used: Array
) -> Array:
    found = np.zeros((len(X), 2))
    for i in range(len(X)):
        for tree, node in enumerate(roots):
            if used[tree, i]:
                while feature[node] >= 0:
                    node = left[node] + (X[i, feature[node]] > cut[node])
                found[i, 0] += means[node, 0]
                found[i, 1] += means[node, 1]
        found[i] /= max(used[:, i].sum(), 1)
    return found


@njit(cache=True)
def _grown(
    X: Array, statistics: Array, seen: Array, tried: int, least: int, seed: int
) -> tuple[Array, ...]:
    np.random.seed(seed)
    most = len(seen) * (2 * len(X) // least + 1)
    feature, left = np.full(most, -1), np.zeros(most, np.int64)
    cut, means = np.zeros(most, np.float32), np.zeros((most, 2))
    roots, spans = np.zeros(len(seen), np.int64), np.zeros((most, 2), np.int64)
    gains, scratch, count = np.zeros(X.shape[1]), np.zeros((4, tried), np.float32), 0
    for tree in range(len(seen)):
        rows = np.flatnonzero(seen[tree])
        roots[tree] = node = count
        spans[node, 1], count = len(rows), count + 1
        while node < count:
            start, stop = spans[node]
            own = rows[start:stop]
            for i in own:
                means[node, 0] += statistics[i, 0] / len(own)
                means[node, 1] += statistics[i, 1] / len(own)
            if len(own) >= 2 * least:
                best, at, gain = _best_cut(X, statistics, own, means[node], least, scratch)
                if best >= 0:
                    lower = 0
                    for place, i in enumerate(own):
                        if X[i, best] <= at:
                            own[place], own[lower], lower = own[lower], i, lower + 1
                    feature[node], cut[node], left[node] = best, at, count
                    spans[count], spans[count + 1] = (start, start + lower), (start + lower, stop)
                    gains[best], count = gains[best] + gain, count + 2
            node += 1
    return (
        roots,
        feature[:count],
        cut[:count].copy(),
        left[:count].copy(),
        means[:count].copy(),
        gains,
    )


@njit(cache=True, fastmath=True, error_model="numpy")
def _best_cut(
    X: Array, statistics: Array, rows: Array, means: Array, least: int, scratch: Array
) -> tuple[int, float, float]:
    """Return the feature, the cut and the gain; the feature is -1 if no cut leaves enough rows."""
    cuts, counts, slopes, curves = scratch[0], scratch[1], scratch[2], scratch[3]
    width, tried = X.shape[1], len(cuts)
    first = np.random.randint(width)
    before_the_end = min(tried, width - first)
    a, b = X[rows[np.random.randint(len(rows))]], X[rows[np.random.randint(len(rows))]]
    scratch[:] = 0
    for offset, start, size in (
        (0, first, before_the_end),
        (before_the_end, 0, tried - before_the_end),
    ):
        at, count = cuts[offset : offset + size], counts[offset : offset + size]
        slope, curve = slopes[offset : offset + size], curves[offset : offset + size]
        one, other = a[start : start + size], b[start : start + size]
        for j in range(size):
            at[j] = (one[j] + other[j]) * np.float32(0.5)
        for i in rows:
            x, g, h = (
                X[i, start : start + size],
                np.float32(statistics[i, 0]),
                np.float32(statistics[i, 1]),
            )
            for j in range(size):
                lower = np.float32(x[j] <= at[j])
                count[j] += lower
                slope[j] += lower * g
                curve[j] += lower * h
    g, h = np.float32(means[0] * len(rows)), np.float32(means[1] * len(rows))
    one_row, fewest, most = np.float32(1), np.float32(least), np.float32(len(rows) - least)
    for j in range(tried):
        gain = slopes[j] ** 2 / (curves[j] + one_row) + (g - slopes[j]) ** 2 / (
            h - curves[j] + one_row
        )
        slopes[j] = gain if (counts[j] >= fewest) & (counts[j] <= most) else np.float32(-1)
    best = slopes.argmax()
    if slopes[best] < 0:
        return -1, 0.0, 0.0
    return (first + best) % width, cuts[best], max(slopes[best] - g * g / (h + 1), 0.0)
