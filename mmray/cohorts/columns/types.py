"""Typing of columns as numbers or categories, and the meaning of words among numbers."""

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
import pandas as pd

from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import ABOVE, BELOW, NIL, NUMBER, TEXT, UNCLEAR
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import counted, unify

_MISSING_CODES = {-1, -9, -99, -999, -9999, -99999, -999999}


class UnreadableColumn(InputError):
    """A column of numbers holds something else.

    `entry` gives the value and its place, and `code` the value if it is a code for a gap.
    """

    column = entry = code = source = ""

    @classmethod
    def at(cls, table: Table, row: int, column: int, fault: str, advice: str) -> Self:
        entry = f"{table.grid.place(row, column)}: {fault}"
        error = cls(f"{entry}. {advice}")
        error.column, error.entry, error.source = table.names[column], entry, table.source
        return error


def worded(table: Table, columns: Array, kinds: Array) -> Array:
    """Return which columns hold words, rather than numbers with a few words among them."""
    found = (
        (kinds == TEXT).any(axis=0)
        if kinds.max(initial=0) == TEXT
        else np.zeros(len(columns), bool)
    )
    for at in np.flatnonzero(found):
        words, numbers = kinds[:, at] == TEXT, np.isin(kinds[:, at], (NUMBER, UNCLEAR))
        if numbers.any():
            text = table.text(columns[at])
            outnumbered = words.sum() > numbers.sum()
            found[at] = outnumbered and len(set(text[words])) >= len(set(text[numbers]))
    return found


def refuse_words(table: Table, column: int, advice: str = "", exact: bool = False) -> None:
    """Refuse a column of numbers that has a word, or if `exact` a bound such as `< 5`."""
    kinds = table.grid[ALL, [column]].kinds[:, 0]
    rows = np.flatnonzero(kinds >= (NIL if exact else UNCLEAR))
    if not rows.size:
        return
    row = rows[np.argmin(table.grid.rows[rows])]
    value = table.grid[[row], [column]].text()[0, 0][:60]
    if kinds[row] == UNCLEAR and value.replace(",", "").replace(".", "").lstrip("+-").isdigit():
        advice = (
            "Its decimal mark is unclear, or differs from the table's. Correct it, or give the "
            "table `decimal: ','` or `decimal: '.'`."
        )
    advice = advice or (
        f"Correct it, or say what it means with the table's `replace: {{{value!r}: NA}}` (or 0, or "
        "a number). A whole column goes under `ignore`, or under a clinical block's `categorical`."
    )
    more = f" ({counted(len(rows) - 1, 'more cell')} there)" if len(rows) > 1 else ""
    fault = f"{value!r} is not a number, but {table.names[column]!r} is a column of numbers{more}"
    raise UnreadableColumn.at(table, row, column, fault, advice)


def refuse_unreadable(table: Table, columns: Array, numbers: Array, kinds: Array) -> None:
    """Refuse words, and codes such as -999, among the numbers of `columns`."""
    for at in np.flatnonzero(kinds.max(axis=0, initial=0) >= UNCLEAR):
        refuse_words(table, columns[at])
    negative = np.flatnonzero(np.fmin.reduce(numbers, axis=0, initial=0) < 0)
    coded = [at for at in negative if _only_codes(numbers[:, at])]
    for at in coded:
        values = numbers[:, at]
        if (code := np.nanmin(values)) > -99:
            measured = values[values >= 0]
            scores = code == -1 and np.isin(measured, range(11)).all()
            near = not measured.size or measured.min() - code < np.ptp(measured)
            # A -1 or a -9 may be a score, or one of a table's many negative values.
            if scores or (near and len(coded) < len(negative)):
                continue
        if f"{code:g}" not in table.explained:
            fault = f"{code:g} in {table.names[columns[at]]!r} looks like a code for a gap"
            advice = (
                f"Give the table `replace: {{{code:g}: NA}}`, or `replace: {{{code:g}: {code:g}}}` "
                "if it is a measurement."
            )
            error = UnreadableColumn.at(
                table, int(np.argmax(values == code)), columns[at], fault, advice
            )
            error.code = f"{code:g}"
            raise error


def _only_codes(values: Array) -> bool:
    return _MISSING_CODES.issuperset(values[values < 0].tolist())


def fill_limits(
    numbers: Array,
    kinds: Array,
    logged: Array | bool,
    zeros_are_gaps: Array | bool,
    highest: Array | None = None,
) -> None:
    """Rewrite `numbers` in place. The other arguments hold for all columns, or are given for each.

    A value below detection stays 0, or is a gap among logarithms, where 0 is an ordinary value.
    One above the range becomes its feature's `highest`, by default the highest in `numbers`.
    """
    if np.any(logged):
        numbers[(kinds == BELOW) & logged] = np.nan
    if np.any(zeros_are_gaps):
        numbers[(numbers == 0) & zeros_are_gaps] = np.nan
    rows, columns = np.nonzero(kinds == ABOVE)
    if len(rows):
        top = np.fmax.reduce(numbers, axis=0) if highest is None else highest
        numbers[rows, columns] = np.where(np.isfinite(top) & (top != 0), top, 1)[columns]


def frame_of(
    table: Table, columns: Array, numbers: Array, categorical: Collection[int], index: pd.Index
) -> pd.DataFrame:
    names = pd.Index([table.names[column] for column in columns.tolist()], dtype=str)
    if not len(categorical):
        return pd.DataFrame(numbers, index, names, copy=False)
    typed = [
        categories(table.text(column)) if column in categorical else own
        for column, own in zip(columns.tolist(), numbers.T, strict=True)
    ]
    return pd.DataFrame(dict(zip(names, typed, strict=True)), index)


def categories(text: Sequence[str] | Array) -> pd.Categorical:
    values = unify(list(text))
    codes = {level: code for code, level in enumerate(sorted({*values, ""}), -1)}
    levels = pd.Index(list(codes)[1:], dtype=str)
    return pd.Categorical.from_codes([codes[value] for value in values], levels, validate=False)


def annotations_of(table: Table, columns: Array, index: pd.Index) -> pd.DataFrame:
    """Return the spare columns as a frame. Numbers with words among them become categories."""
    grid = table.grid[ALL, columns]
    return frame_of(table, columns, grid.numbers, columns[(grid.kinds > BELOW).any(axis=0)], index)
