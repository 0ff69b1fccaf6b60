"""Growing trees: either kept, or only as far as some query rows go and then forgotten."""

from typing import Any, NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.trees.draws import LEFT, RIGHT, derive, draw_rows, kernel, step
from mmray.models.trees.splitting import best_split
from mmray.models.trees.state import Limits, Ranked, Scratch
from mmray.outcomes.dataset import Dataset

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


class Queries(NamedTuple):
    """Rows to predict while trees grow: `values` is (features, rows), `votes` (rows, classes)."""

    values: Array
    rows: Array
    votes: Array

    @classmethod
    def of(cls, X: Array, classes: int) -> "Queries":
        values, rows = np.array(X.T, np.float64, order="C"), np.arange(len(X), dtype=np.uint32)
        return cls(values, rows, np.zeros((len(X), classes)))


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
    work, none = Scratch.of(features, rows, classes), Queries.of(np.empty((0, features)), classes)
    used = _grow(data, limits, work, key, np.arange(trees), forest, none)
    nodes = (array[:used].copy() for array in forest[1:-1])
    return Forest._make((forest.roots, *nodes, forest.gains / trees))


def add_votes(data: Ranked, limits: Limits, key: np.uint64, trees: Array, queries: Queries) -> None:
    """Add to the queries' votes what those trees of `grow`'s forest would say."""
    (features, rows), classes = data.values.shape, len(limits.class_weights)
    one_tree = Forest.empty(trees[-1] + 1, 2 * rows, features, classes)
    _grow(data, limits, Scratch.of(features, rows, classes), key, trees, one_tree, queries)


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
    key: np.uint64,
    trees: Array,
    forest: Forest,
    queries: Queries,
) -> int:
    n_rows, n_queries = len(data.y), len(queries.rows)
    times, rows, used = np.ones(n_rows, np.uint16), np.empty(n_rows, np.uint32), 0
    pending, spare = np.empty((n_rows + 1, 7), np.int64), np.empty(n_rows + n_queries, np.uint32)
    for tree in trees:
        tree_key, size = derive(key, tree), 0
        if limits.bootstrap:
            draw_rows(tree_key, times)
        for row in data.by_class:
            rows[size] = row
            size += times[row] > 0
        forest.roots[tree] = root = 0 if n_queries else used
        _put(pending[0], (root, np.int64(tree_key), 0, 0, size, 0, n_queries))
        used = _grow_tree(data, limits, work, forest, queries, times, rows, pending, spare)
    return used


@step
def _grow_tree(
    data: Ranked,
    limits: Limits,
    work: Scratch,
    forest: Forest,
    queries: Queries,
    times: Array,
    rows: Array,
    pending: Array,
    spare: Array,
) -> int:
    """Grow from the root in `pending`, a stack of nodes with their key, depth, span of `rows` and
    span of query rows. Returns the first free node."""
    used, waiting, whole = pending[0, 0] + 1, 1, 0.0
    while waiting:
        waiting -= 1
        node, signed_key, depth, start, end, ask_start, ask_end = pending[waiting]
        if len(queries.rows) and ask_start == ask_end:
            continue
        key, shares = np.uint64(signed_key), forest.shares[node]
        here, asking = rows[start:end], queries.rows[ask_start:ask_end]
        draws, mass, impurity = _describe(data.y, times, here, limits, work, shares)
        whole = max(whole, mass)
        feature, threshold, gain, lightest = -1, 0.0, 0.0, whole * limits.leaf_share
        if impurity > 0 and depth < limits.depth and draws >= 2 * limits.leaf:
            feature, threshold, gain = best_split(data, limits, work, here, key, impurity, lightest)
        forest.feature[node], forest.threshold[node] = max(feature, 0), threshold
        forest.child[node] = 0 if feature < 0 else used
        if feature < 0:
            for query in asking:
                for label in range(len(shares)):
                    queries.votes[query, label] += shares[label]
            continue
        forest.gains[feature] += gain / whole
        middle = start + _partition(here, data.values[feature], threshold, spare)
        ask_middle = ask_start + _partition(asking, queries.values[feature], threshold, spare)
        left, right = np.int64(derive(key, LEFT)), np.int64(derive(key, RIGHT))
        _put(pending[waiting], (used + 1, right, depth + 1, middle, end, ask_middle, ask_end))
        _put(pending[waiting + 1], (used, left, depth + 1, start, middle, ask_start, ask_middle))
        used, waiting = used + 2, waiting + 2
    return used


@step
def _put(line: Array, numbers: tuple[Any, ...]) -> None:
    for k in range(len(numbers)):
        line[k] = numbers[k]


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
