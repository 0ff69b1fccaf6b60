"""Sending rows down grown trees: predictions and permutation importance."""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.trees.draws import SHUFFLE, below, derive, draw_rows, kernel, step
from mmray.models.trees.growing import Forest


@kernel
def mean_shares(forest: Forest, X: Array) -> Array:
    """(rows, classes): the class shares in each row's leaves, averaged over trees."""
    votes = np.zeros((len(X), forest.shares.shape[1]))
    for start in range(0, len(X), 256):  # Rows that stay in the cache from tree to tree
        _add_shares(forest, X[start : start + 256], votes[start : start + 256])
    return votes / len(forest.roots)


@kernel
def _add_shares(forest: Forest, X: Array, votes: Array) -> None:
    nodes, moving = np.empty(len(X), np.uint32), np.empty(len(X), np.uint32)
    for root in forest.roots:
        for row in range(len(X)):
            nodes[row], moving[row] = root, row
        # All rows take one step in turn, so that no step waits for the one before it.
        count = len(X) if forest.child[root] else 0
        while count:
            still = np.uint64(0)
            for row in moving[:count]:
                nodes[row] = node = _next(forest, nodes[row], X[row, forest.feature[nodes[row]]])
                moving[still] = row
                still += np.uint64(forest.child[node] > 0)
            count = np.int64(still)  # type: ignore[assignment]
        for row in range(len(X)):
            for label in range(votes.shape[1]):
                votes[row, label] += forest.shares[nodes[row], label]


@kernel
def out_of_bag_shares(forest: Forest, X: Array, key: np.uint64) -> Array:
    """(rows, classes): each training row's class shares, summed over the trees that did not
    draw it."""
    votes, times = np.zeros((len(X), forest.shares.shape[1])), np.zeros(len(X), np.uint16)
    for tree, root in enumerate(forest.roots):
        draw_rows(derive(key, tree), times)
        for row in range(len(X)):
            if times[row] == 0:
                node = root
                while forest.child[node]:
                    node = _next(forest, node, X[row, forest.feature[node]])
                for label in range(votes.shape[1]):
                    votes[row, label] += forest.shares[node, label]
    return votes


@kernel
def accuracy_lost(forest: Forest, X: Array, y: Array, key: np.uint64, out_of_bag: bool) -> Array:
    """(1 + classes, features): a tree's mean fall in accuracy when a feature is permuted among
    the rows, overall and within each class (Breiman 2001).

    With `out_of_bag`, `X` is the training set and a tree sees the rows that it did not draw. The
    rows are shuffled once per tree, and each feature's values are turned round that circle by a
    random step. A row is sent again only from where the other value first turns it aside.
    """
    classes = forest.shares.shape[1]
    lost, seen = np.zeros((1 + classes, X.shape[1])), np.zeros(X.shape[1], np.int64)
    times, rows = np.zeros(len(X), np.uint16), np.empty(len(X), np.uint32)
    sizes, trees_used, visit = np.zeros(1 + classes), np.zeros(1 + classes), 0
    for tree, root in enumerate(forest.roots):
        tree_key, count = derive(key, tree), 0
        shuffle_key = derive(tree_key, SHUFFLE)
        turn_key = derive(shuffle_key, SHUFFLE)
        if out_of_bag:
            draw_rows(tree_key, times)
        sizes[:] = 0
        for row in range(len(X)):
            if times[row] == 0:
                other = below(shuffle_key, count, count + 1)
                rows[count], rows[other] = rows[other], row
                count += 1
                sizes[1 + y[row]] += 1
        sizes[0] = count
        for k in range(1 + classes):
            trees_used[k] += sizes[k] > 0
        for i in range(count):
            values, label, node = X[rows[i]], y[rows[i]], root
            right = _verdict(forest, root, values, -1, 0.0) == label
            visit += 1
            while forest.child[node]:
                feature = forest.feature[node]
                donor = i + below(turn_key, feature, count)
                value = X[rows[donor - count * (donor >= count)], feature]
                aside, node = _next(forest, node, value), _next(forest, node, values[feature])
                if aside != node and seen[feature] != visit:
                    seen[feature] = visit
                    change = right - (_verdict(forest, aside, values, feature, value) == label)
                    lost[0, feature] += change / sizes[0]
                    lost[1 + label, feature] += change / sizes[1 + label]
    for k in range(1 + classes):
        for feature in range(X.shape[1]):
            lost[k, feature] /= max(trees_used[k], 1)
    return lost


@step
def _next(forest: Forest, node: int, value: float) -> np.uint32:
    return np.uint32(forest.child[node] + (value > forest.threshold[node]))


@step
def _verdict(forest: Forest, node: int, values: Array, swapped: int, value: float) -> int:
    """The class that a tree gives a row whose feature `swapped` has another value."""
    while forest.child[node]:
        feature = forest.feature[node]
        node = _next(forest, node, value if feature == swapped else values[feature])
    best = 0
    for label in range(1, forest.shares.shape[1]):
        best = label if forest.shares[node, label] > forest.shares[node, best] else best
    return best
