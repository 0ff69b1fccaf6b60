"""A task's splits, under the real labels and under each permutation."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from mmray.common.arrays import Array
from mmray.design.permutations import Exchange, exchange_within
from mmray.design.task import Task
from mmray.stats.arrays import numbered
from mmray.stats.confounding import crossed
from mmray.stats.folds import Split, holdout, kfold, most_folds

if TYPE_CHECKING:
    from mmray.stats.association import PermutedTargets


class Sampler:
    """Draws depend on the task, the permutation and the split's number alone, so all models share
    them and more repeats leave the earlier ones as they were. Permutation 0 is the real labels."""

    def __init__(self, task: Task, matrix: Array) -> None:
        self.task, self._matrix, design = task, matrix, task.splits
        self._given = list(task.given.values())
        self.folds = min(design.folds, most_folds(task.strata, task.groups))
        per_repeat = self.folds if design.method == "kfold" else 1
        drawn = 1 if design.method == "kennard_stone" else design.repeats * per_repeat
        self.count = len(self._given) or drawn
        self.draw = lru_cache(64)(self._draw)

    def split(self, number: int, permutation: int = 0) -> Split:
        if self._given:
            return self._given[number]
        task, design = self.task, self.task.splits
        strata = task.outcome.strata(self.draw(permutation)[0])
        if design.method == "kennard_stone":
            from mmray.design.kennard_stone import kennard_stone_split

            return kennard_stone_split(*self._preprocessed, strata, task.groups, design.test_size)
        repeat, fold = divmod(number, self.folds if design.method == "kfold" else 1)
        rng = np.random.default_rng([design.seed, permutation, repeat + 1])
        if design.method == "kfold":
            folds = kfold(strata, task.groups, self.folds, rng)
            return folds[fold % len(folds)]  # Permuted groups may allow fewer folds.
        return holdout(strata, task.groups, design.test_size, rng)

    def splits(self) -> list[Split]:
        return [self.split(number) for number in range(self.count)]

    def permuted_targets(self, count: int) -> "PermutedTargets":
        """Return the outcome's targets under `count` permutations, for tests that fit no model."""
        from mmray.stats.association import PermutedTargets

        task, rng = self.task, np.random.default_rng([self.task.splits.seed, 0, 0, 1])
        return PermutedTargets(task.outcome.targets(task.y), *self._exchange.units(), count, rng)

    def _draw(self, permutation: int) -> tuple[Array, Array | None]:
        """The labels, and the order of the features' rows where those move instead."""
        if not permutation:
            return self.task.y, None
        rng = np.random.default_rng([self.task.splits.seed, permutation, 0])
        if self._given:
            return self.task.y, self._exchange.rows(rng)
        return self._exchange.labels(rng), None

    @cached_property
    def _exchange(self) -> Exchange:
        task = self.task
        # Partners are often measured in different batches, where they could never trade places.
        units = numbered(task.groups, len(task.y))
        paired = crossed(units, task.strata).max() > 1.5 * units.max()
        return exchange_within(task, task.levels() if paired else task.batches)

    @cached_property
    def _preprocessed(self) -> tuple[Array, Array]:
        from mmray.preprocess.blocks import Preprocessing

        data, task = self.task.dataset(self._matrix), self.task
        fitted, X = Preprocessing(task.preprocess, data.columns, task.logged).learn(data.X)
        return X, fitted.columns.blocks
