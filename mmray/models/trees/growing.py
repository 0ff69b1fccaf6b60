"""Growing trees: either kept, or only as far as some query rows go and then forgotten."""

from typing import NamedTuple

import numpy as np

from mmray.dataset import Array, Dataset
from mmray.errors import InputError
from mmray.models.trees.draws import LEFT, RIGHT, derive, draw_rows, kernel, step
from mmray.models.trees.splitting import Limits, Ranked, Scratch, best_split

MAX_ROWS = np.iinfo(np.uint16).max


class Forest(NamedTuple):
    """Nodes of all trees. A row goes to `child`, or to the node after it where its `feature` is
    above `threshold`. A leaf has child 0 and class `shares`. `gains` is, per feature, the mean
    fall in Gini impurity."""

    roots: Array
    child: Array
    feature: Array
    threshold: Array
    shares: Array
    gains: Array

    @classmethod
    def empty(cls, trees: int, nodes: int, features: int, classes: int) -> "Forest":
        return cls(
            np.empty(trees, np.uint32),
            np.empty(nodes, np.uint32),
            np.empty(nodes, np.uint32),
            np.empty(nodes),
            np.empty((nodes, classes)),
            np.zeros(features),
        )


def ranked(train: Dataset) -> Ranked:
    if len(train.y) > MAX_ROWS:
        raise InputError(
            f"Trees take up to {MAX_ROWS:,} training rows, not {len(train.y):,}. Use fewer rows "
            "or another model."
        )
    values = np.array(train.X.T, order="C")
    by_class = np.argsort(train.y, kind="stable").astype(np.uint16)
    return Ranked(values, _ranks(values, values.argsort()), train.y.astype(np.uint16), by_class)


def grow(data: Ranked, limits: Limits, key: np.uint64, trees: int) -> Forest:
    (features, rows), classes = data.values.shape, len(limits.class_weights)
    forest = Forest.empty(trees, trees * 2 * rows, features, classes)
    work, no_queries = Scratch.of(features, rows, classes), np.empty((features, 0))
    used = _grow(data, limits, work, key, 0, trees, forest, no_queries, np.empty((0, classes)))
    nodes = (array[:used].copy() for array in forest[1:-1])
    return Forest(forest.roots, *nodes, forest.gains / trees)  # type: ignore[call-arg]


def add_votes(
    data: Ranked, limits: Limits, key: np.uint64, trees: range, queries: Array, votes: Array
) -> None:
    """Add to `votes`, (rows, classes), what those trees of `grow`'s forest would say of
    `queries`, (features, rows)."""
    (features, rows), classes = data.values.shape, len(limits.class_weights)
    one_tree = Forest.empty(trees.stop, 2 * rows, features, classes)
    work = Scratch.of(features, rows, classes)
    _grow(data, limits, work, key, trees.start, trees.stop, one_tree, queries, votes)


@kernel
def _ranks(values: Array, order: Array) -> Array:
    ranks = np.zeros(values.shape, np.uint16)
    for j in range(len(values)):
        for k in range(1, values.shape[1]):
            row, before = order[j, k], order[j, k - 1]
            ranks[j, row] = ranks[j, before] + (values[j, row] > values[j, before])
    return ranks


@kernel
def _grow(
    data: Ranked,
    limits: Limits,
    work: Scratch,
    forest_key: np.uint64,
    first: int,
    stop: int,
    forest: Forest,
    queries: Array,
    votes: Array,
) -> int:
    n_rows, n_queries = len(data.y), len(votes)
    times, rows = np.ones(n_rows, np.uint16), np.empty(n_rows, np.uint32)
    asked, spare = np.empty(n_queries, np.uint32), np.empty(max(n_rows, n_queries), np.uint32)
    used = 0
    for i in range(n_queries):
        asked[i] = i
    for tree in range(first, stop):
        key, size = derive(forest_key, tree), 0
        if limits.bootstrap:
            draw_rows(key, times)
        for row in data.by_class:
            rows[size] = row
            size += times[row] > 0
        forest.roots[tree] = root = 0 if n_queries else used
        used = root + 1
        pending = [(root, key, 0, 0, size, 0, n_queries)]
        whole = 0.0
        while pending:
            node, key, depth, start, end, ask_start, ask_end = pending.pop()
            if n_queries and ask_start == ask_end:
                continue
            here, asking, shares = rows[start:end], asked[ask_start:ask_end], forest.shares[node]
            draws, mass, impurity = _describe(data.y, times, here, limits, work, shares)
            whole = max(whole, mass)
            feature, threshold, gain = -1, 0.0, 0.0
            if impurity > 0 and depth < limits.depth and draws >= 2 * limits.leaf:
                feature, threshold, gain = best_split(data, limits, work, here, key, impurity)
            forest.feature[node], forest.threshold[node] = max(feature, 0), threshold
            forest.child[node] = 0 if feature < 0 else used
            if feature < 0:
                for query in asking:
                    for label in range(len(shares)):
                        votes[query, label] += shares[label]
                continue
            forest.gains[feature] += gain / whole
            middle = start + _partition(here, data.values[feature], threshold, spare)
            ask_middle = ask_start + _partition(asking, queries[feature], threshold, spare)
            left, right = derive(key, LEFT), derive(key, RIGHT)
            pending.append((used + 1, right, depth + 1, middle, end, ask_middle, ask_end))
            pending.append((used, left, depth + 1, start, middle, ask_start, ask_middle))
            used += 2
    return used


@step
def _describe(
    y: Array, times: Array, rows: Array, limits: Limits, work: Scratch, shares: Array
) -> tuple[int, float, float]:
    """Fill `work` and `shares` for a node; return its draws, weight and weighted impurity."""
    i, draws, mass = 0, 0, 0.0
    for label in range(len(shares)):
        total = 0
        while i < len(rows) and y[rows[i]] == label:
            work.times[i], work.labels[i] = times[rows[i]], label
            total += times[rows[i]]
            i += 1
        work.ends[label], work.totals[label] = i, total
        shares[label] = total * limits.class_weights[label]
        draws, mass = draws + total, mass + shares[label]
    impurity = 0.0
    for label in range(len(shares)):
        shares[label] /= mass
        impurity += mass * shares[label] * (1 - shares[label])
    return draws, mass, impurity


@step
def _partition(rows: Array, column: Array, threshold: float, spare: Array) -> int:
    """Move the rows at or below the threshold to the front, keeping order; count them."""
    left = right = np.uint64(0)
    for row in rows:
        rows[left] = spare[right] = row
        goes_left = column[row] <= threshold
        left, right = left + np.uint64(goes_left), right + np.uint64(not goes_left)
    for i in range(right):
        rows[left + np.uint64(i)] = spare[i]
    return np.int64(left)  # type: ignore[return-value]
