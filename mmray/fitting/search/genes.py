"""Genes, and the columns that they stand for.

A gene is an input feature, or a pair of them. Features are numbered as the input is, since
preprocessing may drop different ones in each fold, and turns a category into several columns.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.outcomes.dataset import Dataset

OPERATIONS = {"ratio": 1, "product": 2}
Gene: TypeAlias = tuple[int, int, int]
"""Two features and one of `OPERATIONS`, or the same feature twice and 0."""
Genome: TypeAlias = tuple[Gene, ...]


def gene_name(gene: Iterable[int], names: Array) -> str:
    first, second, operation = gene
    return f"{names[first]} {'/*'[operation - 1]} {names[second]}" if operation else names[first]


@dataclass(frozen=True)
class View:
    """Some preprocessed columns, followed by pairs of them, (pairs, 3) like genes.

    The columns are logged and scaled already, so a ratio is their difference.
    """

    singles: Array
    pairs: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))

    def values(self, X: Array) -> Array:
        singles = X.take(self.singles, axis=1)
        if not len(self.pairs):
            return singles
        first, second = (X.take(side, axis=1) for side in self.pairs.T[:2])
        is_ratio = self.pairs[:, 2] == OPERATIONS["ratio"]
        return np.hstack([singles, np.where(is_ratio, first - second, first * second)])

    def columns(self, columns: Columns) -> Columns:
        singles = columns.take(self.singles)
        if not len(self.pairs):
            return singles
        pairs = columns.take(self.pairs[:, 0])
        pairs.names[:] = [gene_name(pair, columns.names) for pair in self.pairs]
        return Columns.joined([singles, pairs])

    def of(self, data: Dataset) -> Dataset:
        return data.with_columns(self.values(data.X), self.columns(data.columns))

    def within(self, positions: Array) -> "View":
        """The same view, of the columns from which those at `positions` were taken."""
        pairs = np.column_stack([positions[self.pairs[:, :2]], self.pairs[:, 2]])
        return View(positions[self.singles], pairs)


class Expression:
    """Turns genomes into views of one set of preprocessed columns. Absent features are skipped."""

    def __init__(self, columns: Columns) -> None:
        self.places: dict[int, list[int]] = {}
        for position, source in enumerate(columns.sources.tolist()):
            self.places.setdefault(source, []).append(position)

    def view(self, genome: Genome) -> View:
        places = self.places
        present = [gene for gene in genome if gene[0] in places and gene[1] in places]
        singles = [place for a, _, operation in present if not operation for place in places[a]]
        pairs = [
            (places[a][0], places[b][0], operation) for a, b, operation in present if operation
        ]
        return View(np.array(singles, np.int64), np.array(pairs, np.int64).reshape(-1, 3))
