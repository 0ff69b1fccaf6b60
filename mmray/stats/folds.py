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


def holdout(
    strata: Array, groups: Array | None, test_size: float, rng: np.random.Generator
) -> Split:
    """Hold out `test_size` of each stratum."""
    unit_of_row, unit_strata = units(strata, groups)
    order = _shuffled_by_stratum(unit_strata, rng)
    is_test, start = np.zeros(len(unit_strata), bool), 0
    for size in np.bincount(unit_strata).tolist():
        is_test[order[start : start + held_out(size, test_size)]] = True
        start += size
    return Split.testing(is_test[unit_of_row])


def held_out(size: int, test_size: float) -> int:
    """Return the number of a stratum's units to test: at least one and never all, given two."""
    return max(min(max(round(size * test_size), 1), size - 1), 0)


def kfold(strata: Array, groups: Array | None, folds: int, rng: np.random.Generator) -> list[Split]:
    """Deal the units into `folds` folds, or as many as `most_folds` allows."""
    unit_of_row, unit_strata = units(strata, groups)
    folds = min(folds, _most_folds(unit_strata))
    fold_of_unit = np.empty(len(unit_strata), int)
    fold_of_unit[_shuffled_by_stratum(unit_strata, rng)] = np.arange(len(unit_strata)) % folds
    fold_of_row = fold_of_unit[unit_of_row]
    return [Split.testing(fold_of_row == fold) for fold in range(folds)]


def leave_one_out(strata: Array, groups: Array | None) -> list[Split]:
    """Hold out each row, or each group, in turn."""
    unit_of_row, unit_strata = units(strata, groups)
    return [Split.testing(unit_of_row == unit) for unit in range(len(unit_strata))]


def most_folds(strata: Array, groups: Array | None) -> int:
    """The most folds that can each test the rarest stratum; never fewer than two."""
    return _most_folds(units(strata, groups)[1])


def _most_folds(unit_strata: Array) -> int:
    return max(2, int(np.count_nonzero(unit_strata == 0)))


def units(strata: Array, groups: Array | None) -> tuple[Array, Array]:
    """Return each row's unit, and each unit's rarest stratum, numbered from the rarest."""
    sizes = np.bincount(strata)
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(np.unique(groups * len(sizes) + strata) % len(sizes))
    rarity = np.where(sizes > 0, sizes, len(strata) + 1).argsort(kind="stable").argsort()[strata]
    if groups is None:
        return np.arange(len(strata)), rarity
    unit_strata = np.full(groups.max() + 1, len(sizes))
    np.minimum.at(unit_strata, groups, rarity)
    return groups, unit_strata


def _shuffled_by_stratum(unit_strata: Array, rng: np.random.Generator) -> Array:
    return np.argsort(unit_strata + rng.random(len(unit_strata)))
