"""The best split of one node by Gini impurity, `WIDTH` features at a time."""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.trees.counting import count_at_random, count_by_pairs, count_by_rank, gather
from mmray.models.trees.draws import CUT, below, derive, step
from mmray.models.trees.lanes import WIDTH, load, real, splat, store, where
from mmray.models.trees.state import Limits, Ranked, Scratch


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
    perfect, free = impurity * (1 - 1e-6), limits.leaf == 1 and lightest == 0
    while drawn < (n_features if feature < 0 else limits.features) and gain < perfect:
        wanted = limits.features if drawn < limits.features else n_features
        width = min(WIDTH, wanted - drawn)
        for k in range(drawn, drawn + width):
            other = k + below(key, k, n_features - k)
            order[k], order[other] = order[other], order[k]
        chosen = order[drawn : drawn + width]
        by_pairs = size <= 64 + 3 * width
        if limits.random_cuts:
            n_cuts = count_at_random(data.values, work, rows, chosen, derive(key, CUT))
        else:
            gather(data.ranks, work.tile, rows, chosen)
            n_cuts = (
                count_by_pairs(work, size, free) if by_pairs else count_by_rank(work, size, width)
            )
        _score_cuts(work, limits, n_cuts, lightest)
        best = -1
        for lane in range(width):
            if work.gains[0, lane] > gain and (feature < 0 or drawn < limits.features):
                best, feature, gain = lane, chosen[lane], work.gains[0, lane]
        if best >= 0 and limits.random_cuts:
            threshold = work.thresholds[best]
        elif best >= 0:
            last_left = _row_at_cut(work, size, best, by_pairs)
        drawn += width
    for k in range(drawn):
        order[order[k] if order[k] >= drawn else k] = order[k]
        order[k] = k
    if feature >= 0 and not limits.random_cuts:
        threshold = _halfway_up(data.values[feature], rows, rows[last_left])
    return feature, threshold, gain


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
    least = splat(np.float32(max(lightest, 1e-6 * float(mass))))  # Less would be lost in rounding.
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
def _row_at_cut(work: Scratch, size: int, lane: int, by_pairs: bool) -> int:
    """A row with the highest value left of a lane's best cut."""
    cut = work.tried[work.cuts[0, lane], lane] if by_pairs else work.cuts[0, lane]
    highest = 0
    for i in range(size):
        highest = max(highest, work.tile[i, lane] << 16 | i if work.tile[i, lane] <= cut else 0)
    return highest & 0xFFFF


@step
def _halfway_up(column: Array, rows: Array, last_left: int) -> float:
    low, high = column[last_left], np.inf
    for row in rows:
        high = min(high, column[row] if column[row] > low else np.inf)
    halfway = low / 2 + high / 2
    return halfway if low <= halfway < high else low
