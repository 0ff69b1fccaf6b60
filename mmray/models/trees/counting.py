"""Three ways to count a node's rows left of each cut, for `WIDTH` features at once.

Each fills `counts[cut * classes + class, lane]` with the draws of that class, and returns the
number of cuts. A node's rows are in the order of their classes.
"""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.trees.draws import step, uniform
from mmray.models.trees.lanes import load, lowest_bit, splat, store, where
from mmray.models.trees.state import Scratch


@step
def gather(ranks: Array, tile: Array, rows: Array, chosen: Array) -> None:
    for lane in range(len(chosen)):
        of_feature = ranks[chosen[lane]]
        for i in range(len(rows)):
            tile[i, lane] = of_feature[rows[i]]


@step
def count_by_pairs(work: Scratch, size: int, free: bool) -> int:
    """Compare every row with every cut: the quickest way for a small node. Four cuts share a pass
    over the rows, so up to three past the last are counted in vain."""
    tile, tried, classes, none = work.tile, work.tried, len(work.ends), splat(np.uint16(0))
    n_cuts = _list_cuts(work, size, free)
    for cut in range(0, n_cuts, 4):
        cuts = load(tried, cut), load(tried, cut + 1), load(tried, cut + 2), load(tried, cut + 3)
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
    return n_cuts


@step
def _list_cuts(work: Scratch, size: int, free: bool) -> int:
    """Fill `tried` with a cut at each row, or with fewer. Where leaves are `free` to be any size,
    the best cut never parts two rows of one class, so it lies just above
    or just below a row that is not of the commonest class."""
    start = first = last = count = 0
    for end in work.ends:
        if end - start > last - first:
            first, last = start, end
        start = end
    if not free or 2 * (last - first) <= size:
        for i in range(size):
            store(work.tried, i, load(work.tile, i))
        return size
    for k in range(size - (last - first)):
        rank = load(work.tile, k if k < first else k + last - first)
        store(work.tried, count, rank)
        store(work.tried, count + 1, rank - splat(np.uint16(1)))
        count += 2
    return count


@step
def count_by_rank(work: Scratch, size: int, width: int) -> int:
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
            work.renumbered[np.uint64(64 * word) + lowest_bit(bits)] = count
            bits &= bits - np.uint64(1)
            count += 1
    for i in range(size):
        work.tile[i, lane] = work.renumbered[work.tile[i, lane]]


@step
def count_at_random(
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
