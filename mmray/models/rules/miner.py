"""The exhaustive search for ranges or sets of bins, of one feature or two, rich in one class."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.models.rules.binning import MAX_BINS, MAX_LEVELS
from mmray.models.rules.found import Rules


class _Conditions(NamedTuple):
    """Every condition on every kind of feature, those of kind k from `starts[k]`, narrowest first.

    A condition is `inner` (-1: nothing) with the bin `added`, and `outer` lists those that have
    one bin more, padded with -1. Both count from the start of the kind.
    """

    starts: Array
    masks: Array
    inner: Array
    added: Array
    outer: Array


def mine(
    codes: Array,
    counts: Array,
    ordered: Array,
    y: Array,
    n_classes: int,
    paired: int,
    min_size: int,
    min_z: float,
) -> Rules:
    """The minimised rules on each feature of `codes`, (rows, features), and on each pair among
    the first `paired`. A feature has `counts` bins, and is a number where `ordered`."""
    single = np.arange(len(counts))
    pairs = np.concatenate([[single, single], np.triu_indices(paired, 1)], axis=1).T.copy()
    kinds = np.where(ordered, counts, MAX_BINS + counts)
    found = _mine(codes.T.copy(), kinds, pairs, y.copy(), n_classes, _conditions(), min_size, min_z)
    table = np.array(found, np.int64).reshape(-1, 6)
    label, size, hits = table[:, 0], table[:, 4], table[:, 5]
    prior = np.bincount(y, minlength=n_classes)[label] / len(y)
    z = np.sqrt(size) * (hits / size - prior) / np.sqrt(prior * (1 - prior))
    rules = (label, pairs[table[:, 1]], table[:, 2:4], size, hits, z)
    order = np.argsort(-z, kind="stable")
    return Rules(*(field[order] for field in rules))


@cache
def _conditions() -> _Conditions:
    """Kind 0 holds every row and stands in for a second feature. Kind k is a number with k bins,
    and kind `MAX_BINS` + k a category with k. No other condition holds every bin."""
    kinds = [[1]]
    for count in range(1, MAX_BINS + 1):
        kinds.append([2**w - 1 << low for w in range(1, count) for low in range(count - w + 1)])
    for count in range(1, MAX_LEVELS + 1):
        kinds.append(sorted(range(1, 2**count - 1), key=int.bit_count))
    inner, added, outer = [], [], []
    for masks in kinds:
        position = {mask: k for k, mask in enumerate(masks)}
        for mask in masks:
            added.append(mask.bit_length() - 1)
            inner.append(position.get(mask ^ 1 << added[-1], -1))
            wider = (mask | 1 << b for b in range(MAX_BINS) if not mask >> b & 1)
            known = [position[other] for other in wider if other in position]
            outer.append(known + [-1] * (MAX_LEVELS - len(known)))
    starts = np.cumsum([0, *map(len, kinds)])
    return _Conditions(
        starts, np.array([m for k in kinds for m in k]), *map(np.array, (inner, added, outer))
    )


@njit(cache=True, error_model="numpy")
def _mine(
    codes: Array,
    kinds: Array,
    pairs: Array,
    y: Array,
    n_classes: int,
    conditions: _Conditions,
    min_size: int,
    min_z: float,
) -> list[int]:
    """Six numbers a rule: class, pair, both masks, size and hits."""
    found, sizes = [0][:0], np.zeros(n_classes)
    for label in y:
        sizes[label] += 1
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        one, two = _of_kind(conditions, kinds[a]), _of_kind(conditions, kinds[b] * (a != b))
        table = np.zeros((n_classes + 1, MAX_BINS, MAX_BINS))
        for row in range(len(y)):
            table[y[row], codes[a, row], codes[b, row] * (a != b)] += 1
            table[n_classes, codes[a, row], codes[b, row] * (a != b)] += 1
        size = _rows_inside(table[n_classes], one, two)
        for label in range(n_classes):
            hits = _rows_inside(table[label], one, two)
            merit = _merits(size, hits, sizes[label], len(y), min_size, min_z)
            for i, j in _minimised(merit, one, two):
                second = two.masks[j] if a != b else one.masks[i]
                for number in (label, pair, one.masks[i], second, int(size[i, j]), int(hits[i, j])):
                    found.append(number)
    return found


@njit
def _of_kind(every: _Conditions, kind: int) -> _Conditions:
    own = slice(every.starts[kind], every.starts[kind + 1])
    return _Conditions(
        every.starts, every.masks[own], every.inner[own], every.added[own], every.outer[own]
    )


@njit
def _rows_inside(table: Array, one: _Conditions, two: _Conditions) -> Array:
    """The rows that meet each pair of conditions, from the rows in each pair of bins. Sums have
    a spare last line of zeros, which an `inner` of -1 reads."""
    half = np.zeros((MAX_BINS, len(two.masks) + 1))
    for code in range(one.added.max() + 1 if len(one.masks) else 0):
        for j in range(len(two.masks)):
            half[code, j] = half[code, two.inner[j]] + table[code, two.added[j]]
    inside = np.zeros((len(one.masks) + 1, len(two.masks)))
    for i in range(len(one.masks)):
        line, inner, added = inside[i], inside[one.inner[i]], half[one.added[i]]
        for j in range(len(line)):
            line[j] = inner[j] + added[j]
    return inside[:-1]


@njit(error_model="numpy")
def _merits(size: Array, hits: Array, own: float, rows: int, min_size: int, min_z: float) -> Array:
    """A multiple of z squared, or 0 for a rule that fails a threshold. It is one quotient of whole
    numbers, so that rules with equal z tie exactly."""
    merit, least = np.empty(size.shape), min_z**2 * own * (rows - own)
    for i in range(size.shape[0]):
        for j in range(size.shape[1]):
            excess = hits[i, j] * rows - size[i, j] * own
            value = excess * abs(excess) / max(size[i, j], 1.0)
            merit[i, j] = value if (value >= least) & (hits[i, j] >= min_size) else 0.0
    return merit


@njit
def _minimised(merit: Array, one: _Conditions, two: _Conditions) -> list[tuple[int, int]]:
    """Drop each rule inside one with at least its z. Of those left, one that lies inside another
    must have the higher z, so the second step keeps the rules that contain no other."""
    best, left = np.zeros(merit.shape), []
    for i in range(len(merit) - 1, -1, -1):
        around = best[i]
        for wider in one.outer[i]:
            if wider >= 0:
                for j in range(len(around)):
                    around[j] = max(around[j], best[wider, j])
        for j in range(len(around) - 1, -1, -1):
            highest, k = around[j], 0
            while two.outer[j, k] >= 0:
                highest, k = max(highest, around[two.outer[j, k]]), k + 1
            if merit[i, j] > highest:
                left.append((i, j))
            around[j] = max(highest, merit[i, j])
    kept = left[:0]
    for i, j in left[::-1]:
        for a, b in kept:
            if one.masks[a] & ~one.masks[i] == 0 and two.masks[b] & ~two.masks[j] == 0:
                break
        else:
            kept.append((i, j))
    return kept
