"""Rectangular parts of a file, each small enough to be parsed in the processor's cache."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmray.cohorts.decoding import values
from mmray.cohorts.decoding.values import MISSING, NUMBER
from mmray.common.arrays import Array
from mmray.study.cohort import TableSpec

PIECE_ENTRIES = 1 << 17
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Piece:
    """Some `rows` of some `columns` of a file, column after column.

    An entry that the file stores as a number is in `stored`, and is null in `text`. Where
    `spelt` is given, `text` has only the entries at those positions.
    """

    source: str
    rows: Array
    columns: range
    text: pa.Array | None
    stored: Array | None = None
    spelt: Array | None = None

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    def spell(self, positions: Array) -> tuple[Array, Array]:
        """Return each of some entries' position in a list of words as typed, and that list.

        The position is -1 for an entry that is not held as text.
        """
        codes = np.full(len(positions), -1)
        if self.text is None:
            return codes, np.array([], object)
        held: Array | slice = slice(None)
        if self.spelt is not None:
            found = np.searchsorted(self.spelt, positions.astype(self.spelt.dtype))
            held = self.spelt.take(found, mode="clip") == positions
            positions = found[held]
        words = self.text.take(positions).dictionary_encode(null_encoding="encode")
        typed = words.dictionary.to_numpy(zero_copy_only=False)
        stored = np.equal(typed, np.array(None))
        typed[~stored] = [normalize("NFC", word).strip() for word in typed[~stored]]
        codes[held] = np.where(stored, -1, np.arange(len(typed)))[words.indices.to_numpy()]
        typed[stored] = ""
        return codes, typed


def spell_number(number: float) -> str:
    return "" if number != number else repr(number).removesuffix(".0")


def pieces_of_rows(source: str, rows: Mapping[int, Sequence[str]]) -> list[Piece]:
    """Return pieces for rows of text of any lengths, keyed by their position in the file."""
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
    """Split the columns into runs of about equal size, one for each piece."""
    runs = -(-len(columns) * rows // PIECE_ENTRIES)
    step = max(1, -(-len(columns) // max(1, runs)))
    return [columns[start : start + step] for start in range(0, len(columns), step)]


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map `work` over `items` in threads. NumPy and Arrow release the interpreter's lock."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def sample_text(pieces: Sequence[Piece]) -> pa.Array:
    texts = [piece.text for piece in pieces if piece.text is not None]
    step = sum(map(len, texts)) // 20_000 | 1
    parts = [text.take(np.arange(0, len(text), step)) for text in texts]
    return pa.concat_arrays([pa.array([], pa.string()), *parts])


def with_replacements(piece: Piece, spec: TableSpec) -> Piece:
    typed = piece.text
    if piece.stored is not None:
        numbers = pa.array(map(spell_number, piece.stored.tolist()), pa.string())
        typed = numbers if typed is None else pc.coalesce(typed, numbers)
    text = values.replaced(typed, spec.replace)
    if piece.stored is None:
        return replace(piece, text=text)
    kept = np.isfinite(piece.stored) & pc.equal(text, typed).to_numpy(zero_copy_only=False)
    stored = np.where(kept, piece.stored, np.nan)
    return replace(piece, text=pc.if_else(kept, None, text), stored=stored)


def parsed(piece: Piece, mark: str) -> tuple[Array, Array]:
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
