"""A rectangle of cells, each with its number, its kind, its text as typed and its place."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmray.cohorts import values
from mmray.cohorts.values import ABSENT, EMPTY, MISSING, NUMBER
from mmray.common.arrays import Array
from mmray.common.files import check_size
from mmray.study.cohort import TableSpec

Positions: TypeAlias = Array | slice | Sequence[int]
ALL = slice(None)
PIECE_CELLS = 1 << 17
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Piece:
    """Some `rows` of some `columns` of a file, column after column.

    A cell that the file stores as a number is in `stored`, and is null in `text`.
    """

    source: str
    rows: Array
    columns: range
    text: pa.Array | None
    stored: Array | None = None

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    def spell(self, positions: Array) -> list[str]:
        text: list[Any] = [None] * len(positions)
        if self.text is not None:
            typed = pc.utf8_trim_whitespace(pc.utf8_normalize(self.text.take(positions), "NFC"))
            text = typed.tolist()
        if self.stored is None:
            return text
        return [
            spell_number(number) if cell is None else cell
            for cell, number in zip(text, self.stored[positions].tolist(), strict=True)
        ]


def spell_number(number: float) -> str:
    return "" if number != number else repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Cells:
    """Indexing and transposing copy nothing: they change `rows` and `columns` only."""

    _numbers: Array
    _kinds: Array
    _places: Array  # Each cell's position in the pieces laid end to end, or -1.
    _pieces: tuple[Piece, ...]
    rows: Array
    columns: Array

    @classmethod
    def of(cls, pieces: Sequence[Piece], spec: TableSpec, separator: str | None = None) -> "Cells":
        pieces = [piece for piece in pieces if len(piece)]
        height = max((int(piece.rows[-1]) + 1 for piece in pieces), default=0)
        width = max((piece.columns.stop for piece in pieces), default=0)
        check_size(pieces[0].source if pieces else "", height, width)
        if spec.replace:
            pieces = [_replaced(piece, spec) for piece in pieces]
        mark = spec.decimal or values.decimal_mark(_sample(pieces), separator)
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
            parts = (*_parsed(piece, mark), np.arange(start, start + len(piece), dtype=np.int32))
            for whole, part in zip((numbers, kinds, places), parts, strict=True):
                whole[area] = part.reshape(-1, shape)

        in_threads(fill, list(zip(pieces, _starts(pieces), strict=True)))
        return cls(numbers.T, kinds.T, places.T, tuple(pieces), np.arange(height), np.arange(width))

    @classmethod
    def joined(cls, parts: Sequence["Cells"], axis: int) -> "Cells":
        pieces: tuple[Piece, ...] = ()
        places = []
        for part in parts:
            own = part._gather(part._places)
            places.append(np.where(own < 0, own, own + sum(map(len, pieces))))
            pieces += part._pieces
        numbers = np.concatenate([part.numbers for part in parts], axis)
        kinds = np.concatenate([part.kinds for part in parts], axis)
        return cls(
            numbers, kinds, np.concatenate(places, axis), pieces, *map(np.arange, kinds.shape)
        )

    def with_empty_row(self) -> "Cells":
        """These cells and one more row, so that row -1 can stand for a row that is not there."""
        shape = (1, self.shape[1])
        gaps = np.full(shape, np.nan), np.full(shape, EMPTY, np.int8), np.full(shape, -1, np.int32)
        return Cells.joined([self, Cells(*gaps, (), *map(np.arange, shape))], axis=0)

    def __getitem__(self, area: tuple[Positions, Positions]) -> "Cells":
        return replace(self, rows=self.rows[area[0]], columns=self.columns[area[1]])

    @property
    def T(self) -> "Cells":
        arrays = self._numbers.T, self._kinds.T, self._places.T
        return Cells(*arrays, self._pieces, self.columns, self.rows)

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
        """The cells as typed, less outer spaces. Without `numbers`, those are left empty."""
        places = self._gather(self._places)
        if not numbers:
            places[self.kinds == NUMBER] = -1
        text = np.full(places.shape, "", object)
        starts = _starts(self._pieces)
        owners = np.searchsorted(starts, places, side="right") - 1
        for owner in np.unique(owners[owners >= 0]):
            own = owners == owner
            text[own] = self._pieces[owner].spell(places[own] - starts[owner])
        return text

    def row(self, position: int) -> list[str]:
        return self[[position], ALL].text()[0].tolist()

    def place(self, row: int, column: int) -> str:
        """Where a cell is in its file, counted from 1."""
        place = self._places[self.rows[row], self.columns[column]]
        if place < 0:
            return "an empty cell"
        starts = _starts(self._pieces)
        owner = np.searchsorted(starts, place, side="right") - 1
        piece = self._pieces[owner]
        across, down = divmod(place - starts[owner], len(piece.rows))
        return f"{piece.source}, row {piece.rows[down] + 1}, column {piece.columns[across] + 1}"

    def _gather(self, whole: Array) -> Array:
        if whole.flags.c_contiguous:
            return _take(whole, self.rows, self.columns)
        return _take(whole.T, self.columns, self.rows).T


def pieces_of_rows(source: str, rows: Mapping[int, Sequence[str]]) -> list[Piece]:
    """Rows of text of any lengths, by their position in the file."""
    by_width: dict[int, list[int]] = {}
    for position, row in rows.items():
        by_width.setdefault(len(row), []).append(position)
    return [
        Piece(
            source,
            np.array(positions),
            range(width),
            pa.array([rows[row][at] for at in range(width) for row in positions], pa.string()),
        )
        for width, positions in by_width.items()
    ]


def piece_columns(columns: range, rows: int) -> list[range]:
    """The columns in runs of about equal size, each small enough to stay in the cache."""
    runs = -(-len(columns) * rows // PIECE_CELLS)
    step = max(1, -(-len(columns) // max(1, runs)))
    return [columns[start : start + step] for start in range(0, len(columns), step)]


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work on pieces, which NumPy and Arrow do without the interpreter's lock."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def _take(whole: Array, outer: Array, inner: Array) -> Array:
    if len(outer) < 2 or (np.diff(outer) != 1).any():
        return whole[np.ix_(outer, inner)]
    whole = whole[outer[0] : outer[-1] + 1]
    taken = np.empty((len(whole), len(inner)), whole.dtype)
    step = max(1, 8 * PIECE_CELLS // max(1, len(inner)))
    parts = [slice(start, start + step) for start in range(0, len(whole), step)]
    # In its default mode `take` would copy `out` twice.
    in_threads(lambda part: whole[part].take(inner, 1, taken[part], "clip"), parts)
    return taken


def _starts(pieces: Sequence[Piece]) -> Array:
    return np.cumsum([0, *map(len, pieces)])[:-1]


def _sample(pieces: Sequence[Piece]) -> pa.Array:
    texts = [piece.text for piece in pieces if piece.text is not None]
    step = sum(map(len, texts)) // 20_000 | 1
    parts = [text.take(np.arange(0, len(text), step)) for text in texts]
    return pa.concat_arrays([pa.array([], pa.string()), *parts])


def _replaced(piece: Piece, spec: TableSpec) -> Piece:
    typed = piece.text if piece.stored is None else pa.array(piece.spell(np.arange(len(piece))))
    text = values.replaced(typed, spec.replace)
    if piece.stored is None:
        return replace(piece, text=text)
    kept = np.isfinite(piece.stored) & pc.equal(text, typed).to_numpy(zero_copy_only=False)
    stored = np.where(kept, piece.stored, np.nan)
    return replace(piece, text=pc.if_else(kept, None, text), stored=stored)


def _parsed(piece: Piece, mark: str) -> tuple[Array, Array]:
    if piece.stored is None:
        return values.parse(piece.text, mark)
    finite = np.isfinite(piece.stored)
    numbers, kinds = piece.stored, (~finite).view(np.int8)
    if (infinite := np.isinf(numbers)).any():
        numbers, kinds[infinite] = np.where(finite, numbers, np.nan), MISSING
    if piece.text is None:
        return numbers, kinds
    typed, typed_kinds = values.parse(piece.text, mark)
    return np.where(finite, numbers, typed), np.where(finite, NUMBER, typed_kinds)
