"""Stratified partitions of rows that keep groups together, for outer and inner splits alike."""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array


class Split(NamedTuple):
    """Ascending row positions."""

    train: Array
    test: Array

    @classmethod
    def testing(cls, is_test: Array) -> "Split":
        return cls((~is_test).nonzero()[0], is_test.nonzero()[0])


def holdout(y: Array, groups: Array | None, test_size: float, rng: np.random.Generator) -> Split:
    """Hold out `test_size` of each stratum."""
    unit_of_row, strata = units(y, groups)
    order = _shuffled_by_stratum(strata, rng)
    is_test, start = np.zeros(len(strata), bool), 0
    for size in np.bincount(strata).tolist():
        is_test[order[start : start + held_out(size, test_size)]] = True
        start += size
    return Split.testing(is_test[unit_of_row])


def held_out(units: int, test_size: float) -> int:
    """How many of a stratum's units are tested: at least one and never all, given two."""
    return max(min(max(round(units * test_size), 1), units - 1), 0)


def kfold(y: Array, groups: Array | None, folds: int, rng: np.random.Generator) -> list[Split]:
    """Deal the units into `folds` folds, or as many as `most_folds` allows."""
    unit_of_row, strata = units(y, groups)
    folds = min(folds, _most_folds(strata))
    fold_of_unit = np.empty(len(strata), int)
    fold_of_unit[_shuffled_by_stratum(strata, rng)] = np.arange(len(strata)) % folds
    fold_of_row = fold_of_unit[unit_of_row]
    return [Split.testing(fold_of_row == fold) for fold in range(folds)]


def leave_one_out(y: Array, groups: Array | None) -> list[Split]:
    """Hold out each row, or each group, in turn."""
    unit_of_row, strata = units(y, groups)
    return [Split.testing(unit_of_row == unit) for unit in range(len(strata))]


def most_folds(y: Array, groups: Array | None) -> int:
    """The most folds that can each test the rarest class; never fewer than two."""
    return _most_folds(units(y, groups)[1])


def _most_folds(strata: Array) -> int:
    return max(2, int(np.count_nonzero(strata == 0)))


def units(y: Array, groups: Array | None) -> tuple[Array, Array]:
    """Each row's unit, and each unit's stratum: its rarest class, numbered from the rarest."""
    sizes = np.bincount(y)
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(np.unique(groups * len(sizes) + y) % len(sizes))
    rarity = np.where(sizes > 0, sizes, len(y) + 1).argsort(kind="stable").argsort()[y]
    if groups is None:
        return np.arange(len(y)), rarity
    strata = np.full(groups.max() + 1, len(sizes))
    np.minimum.at(strata, groups, rarity)
    return groups, strata


def _shuffled_by_stratum(strata: Array, rng: np.random.Generator) -> Array:
    return np.argsort(strata + rng.random(len(strata)))
