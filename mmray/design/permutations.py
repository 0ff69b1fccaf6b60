"""Permutations that follow the design: inside batches, and of whole groups or within them."""

import numpy as np

from mmray.common.arrays import Array
from mmray.design.task import Task
from mmray.outcomes.classes import Classes
from mmray.stats.arrays import means_by, numbered


class Exchange:
    """The permutations of the rows that the design allows under the null hypothesis.

    Rows trade within a group whose labels vary. Groups that have one label each trade whole.
    Nothing leaves its batch. With `whole`, every group trades whole, with one of its own size.
    """

    def __init__(
        self, y: Array, groups: Array | None, batches: Array | None, whole: bool = False
    ) -> None:
        self._y, self._whole = y, whole
        batches = np.zeros(len(y), int) if batches is None else batches
        self._row_strata = batches
        self._units: list[Array] = []
        if groups is None:
            return
        self._row_strata = _numbered(list(zip(groups.tolist(), batches.tolist(), strict=True)))
        by_group = np.lexsort((batches, groups))
        members = np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1)
        self._units = [rows for rows in members if whole or (y[rows] == y[rows[0]]).all()]
        self._same_batches = _numbered([tuple(np.unique(batches[rows])) for rows in self._units])
        self._same_shape = _numbered([tuple(batches[rows]) for rows in self._units])

    def units(self) -> tuple[Array, Array]:
        """Return each row's unit, whose rows take one label together, and each unit's stratum."""
        leaders, strata = np.arange(len(self._y)), self._row_strata.copy()
        for at, rows in enumerate(self._units):
            leaders[rows], strata[rows] = rows[0], -1 - self._same_batches[at]
        leaders, units = np.unique(leaders, return_inverse=True)
        return units, np.unique(strata[leaders], return_inverse=True)[1]

    def labels(self, rng: np.random.Generator) -> Array:
        """Permuted labels, for splits that are then drawn anew."""
        if self._whole:
            return self._y[self.rows(rng)]
        y = self._y[_shuffled_within(self._row_strata, rng)]
        if self._units:
            donors = _shuffled_within(self._same_batches, rng)
            for rows, donor in zip(self._units, donors, strict=True):
                y[rows] = self._y[self._units[donor][0]]
        return y

    def rows(self, rng: np.random.Generator) -> Array:
        """The row of features that each fixed label gets. Only groups of one size can trade."""
        order = _shuffled_within(self._row_strata, rng)
        if self._units:
            donors = _shuffled_within(self._same_shape, rng)
            for rows, donor in zip(self._units, donors, strict=True):
                order[rows] = self._units[donor]
        return order


def exchange_within(task: Task, batches: Array | None) -> Exchange:
    """Return the task's permutations. A value that varies within groups but more between them, as
    BMI does over visits, trades by whole groups: within them almost nothing would be tested."""
    if task.groups is None or isinstance(task.outcome, Classes):
        return Exchange(task.y, task.groups, batches)
    targets, codes = task.outcome.targets(task.y), numbered(task.groups, 0)
    means = means_by(targets, codes)[codes]
    whole = bool(1e-12 < np.var(targets - means) < np.var(means))
    return Exchange(task.y, task.groups, batches, whole)


def _shuffled_within(strata: Array, rng: np.random.Generator) -> Array:
    order = np.empty(len(strata), int)
    order[np.argsort(strata, kind="stable")] = np.argsort(strata + rng.random(len(strata)))
    return order


def _numbered(keys: list[tuple[int, ...]]) -> Array:
    numbers: dict[tuple[int, ...], int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
