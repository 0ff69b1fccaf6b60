"""The array types, and the description of a matrix's columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
ArrayTable: TypeAlias = dict[str, Array]
"""Columns of equal length, of numbers, booleans or NumPy strings."""


def contrasted(n_classes: int) -> range:
    """The classes that are set against the rest: each, but of two only the case."""
    return range(n_classes == 2, n_classes)


def all_finite(values: Array) -> bool:
    """Return whether all values are finite, without a copy. So must be the sum of their squares."""
    return math.isfinite(np.vdot(values, values))


@dataclass(frozen=True, slots=True)
class Columns:
    """The description of a matrix's columns. Every field is an array with one entry per column.

    `kinds` is `metabolomics` or `clinical`, or `covariate` or `batch` for a column that only
    preprocessing reads. `levels` is None for a number and a tuple of names for a category, whose
    column holds positions in that tuple. `sources` is the input feature that a column came from.
    """

    names: Array
    blocks: Array
    kinds: Array
    levels: Array
    sources: Array

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        blocks: Sequence[str] | str = "features",
        kinds: Sequence[str] | str = "metabolomics",
        levels: Sequence[tuple[str, ...] | None] | None = None,
    ) -> "Columns":
        count = len(names)
        return cls(
            np.fromiter(names, object, count),
            np.full(count, blocks, object),
            np.full(count, kinds, object),
            np.fromiter([None] * count if levels is None else levels, object, count),
            np.arange(count),
        )

    @classmethod
    def joined(cls, parts: Sequence["Columns"]) -> "Columns":
        return cls(*(np.concatenate([getattr(p, f) for p in parts]) for f in cls.__slots__))

    @property
    def categorical(self) -> Array:
        return self.levels.astype(bool)

    def take(self, positions: Array) -> "Columns":
        return Columns(*(getattr(self, field)[positions] for field in self.__slots__))

    def anew(self) -> "Columns":
        """Return the columns as input features: each is its own source."""
        return replace(self, sources=np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.names)


def slices(length: int, size: int) -> list[slice]:
    """Return the slices that go through an axis, `size` entries at a time."""
    return [slice(start, start + size) for start in range(0, length, size)]
