"""Finding rows that belong together: the repeats of one person, and matched sets."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.cohorts.columns.roles import column_role
from mmray.common.arrays import Array
from mmray.common.names import file_stem
from mmray.design.detection.clues import Clues, Column
from mmray.design.detection.judge import FEWEST_SETS, LARGEST_SET, Grouping, Judge
from mmray.design.detection.words import is_biological, is_matching, is_technical
from mmray.stats.arrays import numbered
from mmray.stats.confounding import cross_counts
from mmray.stats.duplicates import duplicate_pairs

_MOST_TOKENS = 8


def find_groups(clues: Clues, judge: Judge | None, groups: Array) -> tuple[Array, list[Grouping]]:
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
    if judge is None:
        return groups, found
    candidates = [Grouping(_own(c), f"the column {c.name!r}", c.name, 1.02) for c in columns]
    candidates += [*_from_ids(clues), *judge.unmarked()]
    while candidates:
        scored = [(judge.evidence(c, groups), c) for c in candidates]
        candidates = [c for z, c in sorted(scored, key=lambda pair: -pair[0]) if z > 0]
        if candidates:
            accept(candidates.pop(0))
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
    if len(sets) < FEWEST_SETS or sets.sum() > LARGEST_SET * len(sets):
        return False
    mixed = (sets > 0).sum(axis=1) > 1
    if named:
        return bool(mixed.mean() >= 0.7)
    one_case = np.mean((sets == 1) & mixed[:, None], axis=0).max() >= 0.9
    numbering = column_role(column.name) == "row number"
    return bool(one_case and sets.sum() >= 0.9 * filled.sum() and not numbering)


def _from_ids(clues: Clues) -> Iterator[Grouping]:
    """Yield the groupings by each part of the ids, and by runs of consecutive ids."""
    ids, tokens = clues.cohort.samples.index, clues.id_tokens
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
            runs = clues.order.argsort() // size
            yield Grouping(runs, f"runs of {size} consecutive ids", weight=0.95)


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
