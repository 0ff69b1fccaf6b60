"""A rectangle of entries, each with its number, its kind, its text as typed and its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mmray.cohorts.decoding import values
from mmray.cohorts.decoding.pieces import (
    PIECE_ENTRIES,
    Piece,
    in_threads,
    parsed,
    pieces_of_rows,
    sample_text,
    spell_number,
    with_replacements,
)
from mmray.cohorts.decoding.values import ABSENT, BELOW, EMPTY, NUMBER
from mmray.common.arrays import Array, slices
from mmray.common.files import check_size
from mmray.study.cohort import TableSpec

Positions: TypeAlias = Array | slice | Sequence[int]
ALL = slice(None)


@dataclass(frozen=True)
class Grid:
    """The entries of a sheet or text file. Indexing and transposing copy nothing."""

    _numbers: Array
    _kinds: Array
    # Each entry's position in the pieces laid end to end, or -1; or its steps by row and column.
    _places: Array | tuple[int, int]
    _pieces: tuple[Piece, ...]
    rows: Array
    columns: Array

    @classmethod
    def of(cls, pieces: Sequence[Piece], spec: TableSpec, separator: str | None = None) -> "Grid":
        pieces = [piece for piece in pieces if len(piece)]
        height = max((int(piece.rows[-1]) + 1 for piece in pieces), default=0)
        width = max((piece.columns.stop for piece in pieces), default=0)
        check_size(pieces[0].source if pieces else "", height, width)
        if spec.replace:
            pieces = [with_replacements(piece, spec) for piece in pieces]
        mark = spec.decimal or values.decimal_mark(sample_text(pieces), separator)
        ragged = sum(map(len, pieces)) < height * width
        numbers, kinds, places = (
            np.full((width, height), gap, dtype) if ragged else np.empty((width, height), dtype)
            for gap, dtype in ((np.nan, np.float64), (ABSENT, np.int8), (-1, np.int32))
        )

        def fill(placed: tuple[Piece, int]) -> None:
            piece, start = placed
            first, last = piece.rows[0], piece.rows[-1]
            rows = slice(first, last + 1) if last - first + 1 == len(piece.rows) else piece.rows
            area, shape = (slice(piece.columns.start, piece.columns.stop), rows), len(piece.rows)
            parts = (*parsed(piece, mark), np.arange(start, start + len(piece), dtype=np.int32))
            for whole, part in zip((numbers, kinds, places), parts, strict=True):
                whole[area] = part.reshape(-1, shape)

        in_threads(fill, list(zip(pieces, _starts(pieces), strict=True)))
        return cls(numbers.T, kinds.T, places.T, tuple(pieces), np.arange(height), np.arange(width))

    @classmethod
    def of_rows(cls, source: str, rows: Sequence[Sequence[str]], spec: TableSpec) -> "Grid":
        return cls.of(pieces_of_rows(source, dict(enumerate(rows))), spec)

    @classmethod
    def joined(cls, parts: Sequence["Grid"], axis: int) -> "Grid":
        pieces: tuple[Piece, ...] = ()
        places = []
        for part in parts:
            own = part._own_places()
            places.append(np.where(own < 0, own, own + sum(map(len, pieces))))
            pieces += part._pieces
        numbers = np.concatenate([part.numbers for part in parts], axis)
        kinds = np.concatenate([part.kinds for part in parts], axis)
        return cls(
            numbers, kinds, np.concatenate(places, axis), pieces, *map(np.arange, kinds.shape)
        )

    def with_empty_row(self) -> "Grid":
        """Return this grid with an empty last row, so that row -1 stands for an absent row."""
        shape = (1, self.shape[1])
        gaps = np.full(shape, np.nan), np.full(shape, EMPTY, np.int8), np.full(shape, -1, np.int32)
        return Grid.joined([self, Grid(*gaps, (), *map(np.arange, shape))], axis=0)

    def picked(self, rows: Array, column: int) -> "Grid":
        """Return entries of one column laid out as the matrix `rows` is, in which -1 is a gap."""
        own = self[ALL, [column]].with_empty_row()
        arrays = own._numbers[rows, 0], own._kinds[rows, 0], own._own_places()[rows, 0]
        return Grid(*arrays, own._pieces, *map(np.arange, rows.shape))

    def censored(self, below: Array) -> "Grid":
        """Return this grid with the entries where `below` is true read as below detection."""
        own = Grid.joined([self], axis=0)
        own._numbers[below], own._kinds[below] = 0, BELOW
        return own

    def __getitem__(self, area: tuple[Positions, Positions]) -> "Grid":
        return replace(self, rows=self.rows[area[0]], columns=self.columns[area[1]])

    @property
    def T(self) -> "Grid":
        places = self._places[::-1] if isinstance(self._places, tuple) else self._places.T
        return Grid(self._numbers.T, self._kinds.T, places, self._pieces, self.columns, self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def numbers(self) -> Array:
        return self._gather(self._numbers)

    @property
    def kinds(self) -> Array:
        return self._gather(self._kinds)

    @property
    def filled(self) -> Array:
        kinds = self.kinds
        return (kinds != EMPTY) & (kinds != ABSENT)

    def blank_rows(self) -> Array:
        blank = np.asarray(~self[ALL, :3].filled.any(axis=1))
        blank[blank] = ~self[blank, ALL].filled.any(axis=1)
        return blank

    def text(self, numbers: bool = True) -> Array:
        """Return the entries as typed, trimmed. Without `numbers`, numbers are left empty."""
        codes, words = self.coded(numbers)
        return words[codes]

    def coded(self, numbers: bool = True) -> tuple[Array, Array]:
        """Return `text` as a position for each entry in a list of words, in which some repeat."""
        places = self._own_places()
        if not numbers:
            places[self.kinds == NUMBER] = -1
        codes, words, count = np.zeros(places.shape, np.int32), [np.array([""], object)], 1
        starts = _starts(self._pieces)
        owners = np.searchsorted(starts, places, side="right")
        for owner in np.flatnonzero(np.bincount(owners.ravel())[1:]):
            own = owners == owner + 1
            found, spelt = self._pieces[owner].spell(places[own] - starts[owner])
            codes[own] = np.where(found < 0, -1, found + count)
            words, count = [*words, spelt], count + len(spelt)
        if (stored := codes < 0).any():
            distinct, found = np.unique(self.numbers[stored], return_inverse=True)
            codes[stored] = found + count
            words.append(np.array(list(map(spell_number, distinct.tolist())), object))
        return codes, np.concatenate(words)

    def row(self, position: int) -> list[str]:
        return self[[position], ALL].text()[0].tolist()

    def place(self, row: int, column: int) -> str:
        """Return an entry's file, row and column, counted from 1, for a message."""
        place = self[[row], [column]]._own_places()[0, 0]
        if place < 0:
            return "an empty cell"
        starts = _starts(self._pieces)
        owner = np.searchsorted(starts, place, side="right") - 1
        piece = self._pieces[owner]
        across, down = divmod(place - starts[owner], len(piece.rows))
        return f"{piece.source}, row {piece.rows[down] + 1}, column {piece.columns[across] + 1}"

    def _own_places(self) -> Array:
        if not isinstance(self._places, tuple):
            return self._gather(self._places)
        down, across = self._places
        return np.add.outer(self.rows * down, self.columns * across, dtype=np.int32)

    def _gather(self, whole: Array) -> Array:
        if whole.flags.c_contiguous:
            return _take(whole, self.rows, self.columns)
        return _take(whole.T, self.columns, self.rows).T


def _take(whole: Array, outer: Array, inner: Array) -> Array:
    if len(outer) < 2 or (np.diff(outer) != 1).any():
        return whole[np.ix_(outer, inner)]
    whole = whole[outer[0] : outer[-1] + 1]
    taken = np.empty((len(whole), len(inner)), whole.dtype)
    parts = slices(len(whole), max(1, 8 * PIECE_ENTRIES // max(1, len(inner))))
    # In its default mode `take` would copy `out` twice.
    in_threads(lambda part: whole[part].take(inner, 1, taken[part], "clip"), parts)
    return taken


def _starts(pieces: Sequence[Piece]) -> Array:
    return np.cumsum([0, *map(len, pieces)])[:-1]
