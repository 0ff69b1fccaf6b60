"""The best split of one node by Gini impurity, `WIDTH` features at a time.

Each way of counting fills `counts[cut * classes + class, lane]` with the draws of that class left
of the cut, and `_score_cuts` scores them all. A node's rows are in the order of their classes.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mmray.dataset import Array
from mmray.models.trees.draws import CUT, below, derive, step, uniform
from mmray.models.trees.lanes import WIDTH, load, real, splat, store, where


class Ranked(NamedTuple):
    """Training rows. `values` and `ranks` are (features, rows); equal values share a rank."""

    values: Array
    ranks: Array
    y: Array
    by_class: Array


class Limits(NamedTuple):
    features: int
    depth: int
    leaf: int
    leaf_share: float
    bootstrap: bool
    random_cuts: bool
    class_weights: Array


class Scratch(NamedTuple):
    """Work space. `times`, `labels`, `ends` and `totals` describe the node in hand: each row's
    draws and class, and each class's last row and draws. `order` is 0, 1, ... between nodes."""

    times: Array
    labels: Array
    ends: Array
    totals: Array
    order: Array
    tile: Array
    counts: Array
    gains: Array
    cuts: Array
    thresholds: Array
    present: Array
    renumbered: Array

    @classmethod
    def of(cls, features: int, rows: int, classes: int) -> "Scratch":
        return cls(
            *np.zeros((2, rows), np.uint16),
            np.zeros(classes, np.uint16),
            np.zeros(classes, np.float32),
            np.arange(features, dtype=np.uint32),
            np.zeros((rows + 3, WIDTH), np.uint16),
            np.zeros(((rows + 3) * classes, WIDTH), np.uint16),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, WIDTH), np.uint16),
            np.zeros(WIDTH),
            np.zeros(rows // 64 + 1, np.uint64),
            np.zeros(rows, np.uint16),
        )


@step
def best_split(
    data: Ranked,
    limits: Limits,
    work: Scratch,
    rows: Array,
    key: np.uint64,
    impurity: float,
    lightest: float,
) -> tuple[int, float, float]:
    """The feature (-1 if none splits the rows), its threshold and the fall in `impurity`.

    Features come in random order and the first of equals wins. More than `limits.features` are
    drawn only while none has split the rows, and none after a split that leaves no impurity.
    """
    order, size, n_features = work.order, len(rows), len(work.order)
    feature, threshold, gain, drawn, last_left = -1, 0.0, -1.0, 0, 0
    perfect = impurity * (1 - 1e-6)
    while drawn < (n_features if feature < 0 else limits.features) and gain < perfect:
        wanted = limits.features if drawn < limits.features else n_features
        width = min(WIDTH, wanted - drawn)
        for k in range(drawn, drawn + width):
            other = k + below(key, k, n_features - k)
            order[k], order[other] = order[other], order[k]
        chosen = order[drawn : drawn + width]
        by_pairs = size <= 48 + 2 * width
        if limits.random_cuts:
            n_cuts = _count_at_random(data.values, work, rows, chosen, derive(key, CUT))
        else:
            _gather(data.ranks, work.tile, rows, chosen)
            n_cuts = _count_by_pairs(work, size) if by_pairs else _count_by_rank(work, size, width)
        _score_cuts(work, limits, n_cuts, lightest)
        best = -1
        for lane in range(width):
            if work.gains[0, lane] > gain and (feature < 0 or drawn < limits.features):
                best, feature, gain = lane, chosen[lane], work.gains[0, lane]
        if best >= 0 and limits.random_cuts:
            threshold = work.thresholds[best]
        elif best >= 0:
            last_left = work.cuts[0, best] if by_pairs else _row_at_cut(work, best)
        drawn += width
    for k in range(drawn):
        order[order[k] if order[k] >= drawn else k] = order[k]
        order[k] = k
    if feature >= 0 and not limits.random_cuts:
        threshold = _halfway_up(data.values[feature], rows, rows[last_left])
    return feature, threshold, gain


@step
def _gather(ranks: Array, tile: Array, rows: Array, chosen: Array) -> None:
    for lane in range(len(chosen)):
        of_feature = ranks[chosen[lane]]
        for i in range(len(rows)):
            tile[i, lane] = of_feature[rows[i]]


@step
def _count_by_pairs(work: Scratch, size: int) -> int:
    """One cut at each row, by comparing every pair: the quickest way for a small node. Four cuts
    share a pass over the rows, so up to three rows past the node are read and written in vain."""
    tile, classes, none = work.tile, len(work.ends), splat(np.uint16(0))
    for cut in range(0, size, 4):
        cuts = load(tile, cut), load(tile, cut + 1), load(tile, cut + 2), load(tile, cut + 3)
        start = np.uint16(0)
        for label in range(classes):
            a = b = c = d = none
            for i in range(start, work.ends[label]):
                rank, times = load(tile, i), splat(work.times[i])
                a, b = where(rank <= cuts[0], a + times, a), where(rank <= cuts[1], b + times, b)
                c, d = where(rank <= cuts[2], c + times, c), where(rank <= cuts[3], d + times, d)
            for k, count in enumerate((a, b, c, d)):
                store(work.counts, (cut + k) * classes + label, count)
            start = work.ends[label]
    return size


@step
def _count_by_rank(work: Scratch, size: int, width: int) -> int:
    """One cut at each rank, by a running sum over a histogram."""
    counts, classes, n_cuts = work.counts, len(work.ends), len(work.times)
    if n_cuts > size * (1 + width // 3):
        n_cuts = size
        for lane in range(width):
            _close_gaps(work, size, lane)
    for k in range(n_cuts * classes):
        store(counts, k, splat(np.uint16(0)))
    for i in range(size):
        label, times = work.labels[i], work.times[i]
        for lane in range(width):
            counts[np.uint64(work.tile[i, lane] * classes + label), lane] += times
    for label in range(classes):
        running = splat(np.uint16(0))
        for k in range(label, n_cuts * classes, classes):
            running = running + load(counts, k)
            store(counts, k, running)
    return n_cuts


@step
def _close_gaps(work: Scratch, size: int, lane: int) -> None:
    """Rank a lane among the node's own rows, which a bitset of their ranks puts in order."""
    for i in range(size):
        rank = np.uint64(work.tile[i, lane])
        work.present[rank >> np.uint64(6)] |= np.uint64(1) << (rank & np.uint64(63))
    count = 0
    for word in range(len(work.present)):
        bits, work.present[word] = work.present[word], 0
        while bits:
            work.renumbered[np.uint64(64 * word) + trailing_zeros(bits)] = count
            bits &= bits - np.uint64(1)
            count += 1
    for i in range(size):
        work.tile[i, lane] = work.renumbered[work.tile[i, lane]]


@step
def _count_at_random(
    values: Array, work: Scratch, rows: Array, chosen: Array, key: np.uint64
) -> int:
    """One cut, uniform over the feature's range in the node (Geurts et al. 2006)."""
    for lane in range(len(chosen)):
        column = values[chosen[lane]]
        low, high = np.inf, -np.inf
        for row in rows:
            low, high = min(low, column[row]), max(high, column[row])
        threshold = low + uniform(key, chosen[lane]) * (high - low)
        work.thresholds[lane] = threshold = threshold if threshold < high else low
        start = np.uint16(0)
        for label in range(len(work.ends)):
            count = 0
            for i in range(start, work.ends[label]):
                count += work.times[i] * (column[rows[i]] <= threshold)
            work.counts[label, lane], start = count, work.ends[label]
    return 1


@step
def _score_cuts(work: Scratch, limits: Limits, n_cuts: int, lightest: float) -> None:
    """Each lane's best cut and its gain, which is -1 where no cut leaves enough on both sides.

    With weights L and R on the two sides, of which class c has l and r, the gain is the sum over
    classes of (l R - r L)^2 / (L R (L + R)).
    """
    weights, totals, classes = limits.class_weights, work.totals, len(work.totals)
    draws = mass = np.float32(0)
    for label in range(classes):
        draws, mass = draws + totals[label], mass + totals[label] * weights[label]
    zero, refused, whole = splat(np.float32(0)), splat(np.float32(-1)), splat(mass)
    fewest, most = splat(np.float32(limits.leaf)), splat(draws - np.float32(limits.leaf))
    least = splat(np.float32(max(lightest, 1e-6 * mass)))  # Less would be lost in rounding.
    best, best_cut = refused, splat(np.uint16(0))
    for cut in range(n_cuts):
        if classes == 2:  # Both terms are equal, and simple.
            first, second = real(load(work.counts, 2 * cut)), real(load(work.counts, 2 * cut + 1))
            size, left = first + second, first * splat(weights[0]) + second * splat(weights[1])
            excess = first * splat(totals[1]) - second * splat(totals[0])
            squares = excess * excess
        else:
            size = left = squares = zero
            for label in range(classes):
                count = real(load(work.counts, cut * classes + label))
                size, left = size + count, left + count * splat(weights[label])
            for label in range(classes):
                count = real(load(work.counts, cut * classes + label))
                excess = (count * whole - splat(totals[label]) * left) * splat(weights[label])
                squares = squares + excess * excess
        right = whole - left
        gain = where(
            least <= left, where(least <= right, squares / (left * right), refused), refused
        )
        gain = where(fewest <= size, where(size <= most, gain, refused), refused)
        stays = gain <= best
        best, best_cut = where(stays, best, gain), where(stays, best_cut, splat(np.uint16(cut)))
    scale = np.float32(2 * (weights[0] * weights[1]) ** 2 if classes == 2 else 1) / mass
    store(work.gains, 0, where(zero <= best, best * splat(scale), refused))
    store(work.cuts, 0, best_cut)


@step
def _row_at_cut(work: Scratch, lane: int) -> int:
    i = 0
    while work.tile[i, lane] != work.cuts[0, lane]:
        i += 1
    return i


@step
def _halfway_up(column: Array, rows: Array, last_left: int) -> float:
    low, high = column[last_left], np.inf
    for row in rows:
        high = min(high, column[row] if column[row] > low else np.inf)
    halfway = low / 2 + high / 2
    return halfway if low <= halfway < high else low
