"""Checked rows with their outcome: the input of every fit, so that nothing is validated twice."""

from dataclasses import dataclass, replace
from typing import Self

from mmray.common.arrays import Array, Columns
from mmray.outcomes.outcome import Outcome


@dataclass(frozen=True, slots=True)
class Dataset:
    """`X` is C-ordered float64, (rows, columns); it holds NaN only before preprocessing. `y` is as
    the `outcome` defines it. Rows that share a number in `groups` are never split apart."""

    X: Array
    y: Array
    outcome: Outcome
    columns: Columns
    groups: Array | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """For a classifier: the names of the classes that `y` numbers."""
        return self.outcome.outputs

    @property
    def n_classes(self) -> int:
        return len(self.outcome.outputs)

    @property
    def strata(self) -> Array:
        return self.outcome.strata(self.y)

    def rows(self, positions: Array) -> "Dataset":
        groups = None if self.groups is None else self.groups[positions]
        return Dataset(self.X[positions], self.y[positions], self.outcome, self.columns, groups)

    def with_columns(self, X: Array, columns: Columns) -> Self:
        return replace(self, X=X, columns=columns)

    def select(self, positions: Array) -> Self:
        return self.with_columns(self.X.take(positions, axis=1), self.columns.take(positions))

    def narrowed(self, positions: Array) -> Self:
        """Return some raw columns as a dataset of their own, whose `sources` start anew."""
        return self.with_columns(
            self.X.take(positions, axis=1), self.columns.take(positions).anew()
        )
