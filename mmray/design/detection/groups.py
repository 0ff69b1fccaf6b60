"""Finding rows that belong together: the repeats of one person, and matched sets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mmray.cohorts.columns.roles import column_role
from mmray.common.arrays import Array
from mmray.common.names import file_stem, fold
from mmray.design.detection.clues import Clues, Column
from mmray.design.detection.words import is_biological, is_matching, is_technical
from mmray.stats.arrays import means_by, numbered
from mmray.stats.confounding import cross_counts
from mmray.stats.duplicates import duplicate_pairs
from mmray.stats.likeness import (
    alike_clusters,
    alike_runs,
    chance_spread,
    directions,
    likeness_within,
)

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MOST_TOKENS = 8
_FEWEST_SETS, _LARGEST_SET, _LARGEST_GROUP = 8, 12, 30
_LEAST_Z = 4.5


class Grouping(NamedTuple):
    """Rows that share a code belong together. `source` says why, and `column` where it is told.

    `weight` ranks candidates that fit alike, so that the plainest reason is given.
    """

    codes: Array
    source: str
    column: str | None = None
    weight: float = 1.0


def find_groups(clues: Clues, groups: Array) -> tuple[Array, list[Grouping]]:
    """Return `groups` merged with every grouping that holds, and those groupings."""
    found: list[Grouping] = []

    def accept(grouping: Grouping) -> None:
        nonlocal groups
        joined = _merged(groups, grouping.codes)
        if min(4, groups.max()) <= joined.max() + 1 <= groups.max():
            groups = joined
            found.append(grouping)

    columns = [column for column in clues.columns if _may_group(column)]
    for column in (column for column in columns if _is_matched(column, clues.classes)):
        accept(Grouping(_own(column), f"the matched sets in {column.name!r}", column.name))
    if clues.profiles.shape[1] < 2 or len(groups) < 8:
        return groups, found
    index = clues.cohort.samples.index
    ids = [[fold(token) for token in _TOKEN.findall(file_stem(id))] for id in index]
    order = np.array(sorted(range(len(ids)), key=lambda row: [t.zfill(12) for t in ids[row]]))
    judge = _Judge(clues, order)
    candidates = [Grouping(_own(c), f"the column {c.name!r}", c.name, 1.02) for c in columns]
    candidates += [*_from_ids(ids, order, index), *judge.unmarked()]
    while candidates:
        scored = [(judge.evidence(c, groups), c) for c in candidates]
        candidates = [c for z, c in sorted(scored, key=lambda pair: -pair[0]) if z > 0]
        if candidates:
            accept(candidates.pop(0))
    if groups.max() + 1 == len(groups):  # The borders of runs are the least sure, so they go last.
        for candidate in judge.consecutive():
            if judge.evidence(candidate, groups):
                accept(candidate)
    twins = np.arange(len(groups))
    for pair in duplicate_pairs(clues.measured[:, :: 1 + clues.measured.shape[1] // 300], groups):
        twins[twins == twins[pair[1]]] = twins[pair[0]]
    accept(Grouping(twins, "rows with the same or nearly the same values"))
    return groups, found


def _may_group(column: Column) -> bool:
    name = column.name
    if column.listed or column.ignored or is_technical(name) or column.days is not None:
        return False
    if is_matching(name):
        return True
    return not is_biological(name) and not re.search("well|position", name, re.IGNORECASE)


def _own(column: Column) -> Array:
    """Return the column's codes, with one of its own for each blank."""
    rows = len(column.codes)
    return numbered(np.where(column.codes < 0, rows + np.arange(rows), column.codes), 0)


def _is_matched(column: Column, classes: Array) -> bool:
    """Return whether nearly every value has a case and its controls."""
    filled, named = column.codes >= 0, is_matching(column.name)
    counts = cross_counts(column.codes[filled], classes[filled])
    sets = counts[counts.sum(axis=1) > 1]
    if len(sets) < _FEWEST_SETS or sets.sum() > _LARGEST_SET * len(sets):
        return False
    mixed = (sets > 0).sum(axis=1) > 1
    if named:
        return bool(mixed.mean() >= 0.7)
    one_case = np.mean((sets == 1) & mixed[:, None], axis=0).max() >= 0.9
    numbering = column_role(column.name) == "row number"
    return bool(one_case and sets.sum() >= 0.9 * filled.sum() and not numbering)


def _from_ids(tokens: list[list[str]], order: Array, ids: pd.Index) -> Iterator[Grouping]:
    """Yield the groupings by each part of the ids, and by runs of consecutive ids."""
    stems = [file_stem(id) for id in ids]
    # A last character with few values may count visits, and one with ten counts the samples.
    parts = [[stem[:-1] for stem in stems]] if len({stem[-1:] for stem in stems}) <= 6 else []
    for k in range(min(max(map(len, tokens)), _MOST_TOKENS)):
        parts += [
            [" ".join(own[: k + 1]) for own in tokens],
            [" ".join(own[-k - 1 :]) for own in tokens],
            [" ".join(own[:k] + own[k + 1 :]) for own in tokens],
            [" ".join(own[k : k + 1] or own) for own in tokens],
        ]
    distinct = {tuple(pd.factorize(np.array(part))[0]): None for part in parts}
    for codes in map(np.array, distinct):
        shared = np.flatnonzero(codes == np.bincount(codes).argmax())
        if len(shared) > 1:
            example = " and ".join(map(repr, ids[shared[:2]]))
            yield Grouping(codes, f"the ids, such as {example}")
    for size in range(2, 7):
        if len(ids) % size == 0:
            yield Grouping(order.argsort() // size, f"runs of {size} consecutive ids", weight=0.95)


class _Judge:
    """Checks groupings against the values. `order` sorts the rows by id.

    Damping the strongest components also hides a few people with many rows each, so those are
    judged without it.
    """

    def __init__(self, clues: Clues, order: Array) -> None:
        self._targets, self._order = clues.targets, order
        self._damped, self._plain = (
            directions(clues.profiles, clues.classes, damped) for damped in (True, False)
        )
        self._spreads = chance_spread(self._damped), chance_spread(self._plain)

    def unmarked(self) -> Iterator[Grouping]:
        clusters = alike_clusters(self._damped)
        if clusters is None and len(self._order) <= 400:
            clusters = alike_clusters(self._plain)
        if clusters is not None:
            yield Grouping(clusters, "rows that are far more alike than the rest", weight=0.85)

    def consecutive(self) -> Iterator[Grouping]:
        if (runs := alike_runs(self._damped[self._order], _LARGEST_SET)) is not None:
            runs = runs[self._order.argsort()]
            if self._keeps_outcome(runs):  # Else they are batches that nobody recorded.
                yield Grouping(runs, "rows with consecutive ids that are alike")

    def _keeps_outcome(self, codes: Array) -> bool:
        """Return whether at least a third of the outcome's variance lies between the groups."""
        within = self._targets - means_by(self._targets, codes)[codes]
        usual = self._targets.var(axis=0).sum() * (len(codes) - codes.max() - 1)
        return bool(np.sum(within**2) <= 2 / 3 * usual)

    def evidence(self, candidate: Grouping, groups: Array) -> float:
        """Return how clearly the rows that a candidate would join are alike; 0 if they are not."""
        counts = np.bincount(codes := numbered(candidate.codes, 0))
        sets = counts[counts > 1]
        size = sets.sum() / max(len(sets), 1)
        if not size or size > _LARGEST_GROUP or len(counts) < (4 if size <= _LARGEST_SET else 6):
            return 0.0
        pure, large = self._keeps_outcome(codes), bool(size > 6)
        if large and not pure:
            return 0.0
        D = self._plain if large else self._damped
        # The pairs between two groups that are known already say little more than one of them.
        spread = self._spreads[large] * len(D) / (groups.max() + 1)
        mean, z = likeness_within(D, codes, groups, spread)
        # Drift makes neighbours alike too, but also across the borders of the supposed groups.
        a, b = self._order[:-1], self._order[1:]
        across = (codes[a] != codes[b]) & (groups[a] != groups[b])
        neighbours = np.vecdot(D[a[across]], D[b[across]]).sum() / max(across.sum(), 1)
        least = 0.25 if large or len(counts) < _FEWEST_SETS else 0.08 if pure else 0.12
        holds = z >= _LEAST_Z and mean >= max(least, 2.5 * neighbours)
        return z * candidate.weight if holds else 0.0


def _merged(groups: Array, codes: Array) -> Array:
    """Return the groups, with those that share a code made one."""
    while True:
        before = groups
        for links in (codes, before):
            least = np.full(links.max() + 1, len(groups))
            np.minimum.at(least, links, groups)
            groups = least[links]
        if (groups == before).all():
            return numbered(groups, 0)
