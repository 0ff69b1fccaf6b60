"""Kernels that grow and read boosted trees.

A tree is a heap: node i has the children 2i + 1 and 2i + 2, and its feature is -1 at a leaf.
"""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

NEWTON, GRADIENT, ADAPTIVE = range(3)
_BINS, _LANES = 256, 64


@njit(cache=True)
def bin_columns(XT: Array, order: Array, gap: float) -> tuple[Array, Array]:
    """Bins, (rows, features), and their upper edges, (features, bins), from sorted columns.

    Up to 256 rows every value has its own bin. An edge lies `gap` of the way to the next value.
    """
    width, rows = XT.shape
    bins, edges = np.empty((rows, width), np.uint8), np.full((width, min(rows, _BINS)), np.inf)
    for j in range(width):
        current = 0
        for rank in range(rows):
            below, value = XT[j, order[j, max(rank - 1, 0)]], XT[j, order[j, rank]]
            if value > below and rank * _BINS >= (current + 1) * rows:
                edge = value - (1 - gap) * (value - below)
                edges[j, current] = edge if edge > below else value
                current += 1
            bins[order[j, rank], j] = current
    return bins, edges


@njit(cache=True, error_model="numpy", fastmath={"contract", "nsz"})
def _best_split(
    bins: Array, rows: Array, pairs: Array, ridge: float, least: int, histogram: Array
) -> tuple[int, int, float]:
    """The feature, bin and gain of the best split of `rows`, or feature -1.

    A pair is a gradient and a hessian as two 32-bit integers in one word. One addition then serves
    both, and sums are exact, so equal splits tie exactly and the first feature wins.
    """
    f, total = np.float32, 0
    for i in rows:
        total += pairs[i]
    G, H, L, floor = np.int32(total >> 32), np.int32(total), f(ridge), np.int32(least)
    whole = f(G) * f(G) / (f(H) + L)
    feature, cut, most = -1, 0, whole * f(1 + 1e-5)
    if 2 * least > H:
        return feature, cut, 0.0
    left, best, where = np.empty(_LANES, np.int64), np.empty(_LANES, f), np.zeros(_LANES, np.int32)
    for start in range(0, bins.shape[1], _LANES):
        lanes = min(_LANES, bins.shape[1] - start)
        for i in rows:
            row, pair = bins[i, start:], pairs[i]
            for j in range(lanes):
                histogram[row[j], j] += pair
        left.fill(0)
        best.fill(0)
        for b in range(len(histogram)):
            line = histogram[b]
            for j in range((lanes + 7) // 8 * 8):
                left[j] += line[j]
                line[j] = 0
                g, h = np.int32(left[j] >> 32), np.int32(left[j])
                g_right, h_right = np.int32(G - g), np.int32(H - h)
                gain = f(g) * f(g) / (f(h) + L) + f(g_right) * f(g_right) / (f(h_right) + L)
                better = (gain > best[j]) & (h >= floor) & (h_right >= floor)
                best[j] = gain if better else best[j]
                where[j] = np.int32(b) if better else where[j]
        for j in range(lanes):
            if best[j] > most * f(1 + 3e-7):
                feature, cut, most = start + j, where[j], best[j]
    return feature, cut, float(most - whole)


@njit(cache=True, error_model="numpy")
def boost(
    bins: Array,
    edges: Array,
    T: Array,
    start: Array,
    method: int,
    rate: float,
    ridge: float,
    least: float,
    used: Array,
    depth: int,
) -> tuple[Array, Array, Array]:
    """Features, values (a split's edge, a leaf's score) and gains, each (rounds, outputs, nodes).

    `T` is (outputs, rows) of 0 and 1, `start` the first scores, `used` (rounds, rows) the rows
    that a round sees and `least` the smallest weight of a child.
    """
    outputs, n = T.shape
    shape = (len(used), outputs, 2 ** (depth + 1) - 1)
    features, values, gains = np.full(shape, -1, np.int32), np.zeros(shape), np.zeros(shape)
    scores, chances = np.empty((outputs, n)), np.empty((outputs, n))
    for k in range(outputs):
        scores[k].fill(start[k])
    pull, bend, pairs = np.empty(n), np.empty(n), np.empty(n, np.int64)
    histogram = np.zeros((edges.shape[1], _LANES), np.int64)
    rows, spans = np.arange(n), np.zeros((shape[2], 2), np.int64)
    unit = 2.0 ** np.floor(np.log2(2**30 / n))
    for r in range(len(used)):
        for i in range(n):
            mass = 1.0 if outputs == 1 else 0.0
            for k in range(outputs):
                power = scores[k, i] * (0.5 - T[k, i] if method == ADAPTIVE else 1.0)
                chances[k, i] = np.exp(min(max(power, -300.0), 300.0))
                mass += chances[k, i]
            for k in range(outputs):
                chances[k, i] /= 1.0 if method == ADAPTIVE else mass
        for k in range(outputs):
            mean = chances[k].sum() / n
            for i in range(n):
                p = chances[k, i]
                if method == ADAPTIVE:
                    pull[i], bend[i] = (2 * T[k, i] - 1) * p / mean, p / mean
                else:
                    pull[i], bend[i] = T[k, i] - p, p * (1 - p)
                    if outputs > 1:
                        bend[i] *= 2.0 if method == NEWTON else outputs / (outputs - 1)
                pull[i], bend[i] = pull[i] * used[r, i], bend[i] * used[r, i]
                weight = 1.0 * used[r, i] if method == GRADIENT else bend[i]
                pairs[i] = (round(pull[i] * unit) << 32) + round(weight * unit)
            spans.fill(0)
            spans[0, 1], agreement = n, 0.0
            floor = int(min(max(least * unit, 1.0), 2.0**30))
            for node in range(shape[2]):
                low, high = spans[node, 0], spans[node, 1]
                if low == high:
                    continue
                j, cut, gain = -1, 0, 0.0
                if node < shape[2] // 2:
                    j, cut, gain = _best_split(
                        bins, rows[low:high], pairs, ridge * unit, floor, histogram
                    )
                if j >= 0 and gain > 1e-6 * unit * (method == NEWTON):
                    features[r, k, node], values[r, k, node] = j, edges[j, cut]
                    gains[r, k, node], middle = gain / unit, low
                    for at in range(low, high):
                        if bins[rows[at], j] <= cut:
                            rows[at], rows[middle] = rows[middle], rows[at]
                            middle += 1
                    spans[2 * node + 1, 0], spans[2 * node + 1, 1] = low, middle
                    spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, high
                    continue
                G, H = 0.0, 0.0
                for i in rows[low:high]:
                    G, H = G + pull[i], H + bend[i]
                agreement += abs(G) / n
                if method == ADAPTIVE:
                    values[r, k, node] = np.sign(G)
                elif method == GRADIENT or least <= H:
                    values[r, k, node] = G / max(H + ridge, 1e-150)
            say = rate
            if method == ADAPTIVE:
                say *= np.log((1 + agreement) / max(1 - agreement, 1e-4))
            for node in range(shape[2]):
                if features[r, k, node] < 0:
                    values[r, k, node] *= say
                    for i in rows[spans[node, 0] : spans[node, 1]]:
                        scores[k, i] += values[r, k, node]
    return features, values, gains


@njit(cache=True)
def sum_trees(X: Array, features: Array, values: Array) -> Array:
    """(rows, outputs): the sum of the leaves that each row reaches."""
    scores = np.zeros((len(X), features.shape[1]))
    nodes, depth = np.empty(_LANES, np.int64), int(np.log2(features.shape[2]))
    for start in range(0, len(X), _LANES):
        rows = X[start : start + _LANES]
        for r in range(len(features)):
            for k in range(features.shape[1]):
                feature, value = features[r, k], values[r, k]
                nodes.fill(0)
                for _ in range(depth):  # The rows step together, without a branch to mispredict.
                    for i in range(len(rows)):
                        node = nodes[i]
                        right = rows[i, max(feature[node], 0)] >= value[node]
                        nodes[i] += (feature[node] >= 0) * (node + 1 + right)
                for i in range(len(rows)):
                    scores[start + i, k] += value[nodes[i]]
    return scores
