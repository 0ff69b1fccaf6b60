"""Kits' exports: a sample in each row, with rows about the features around the header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.decoding.values import BELOW, NUMBER
from mmray.cohorts.descriptions import describe
from mmray.cohorts.formats.layouts import (
    by_rows,
    find_header,
    first_complete,
    matching,
    trimmed,
    without_controls,
)
from mmray.cohorts.formats.workbooks import Workbook
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.common.names import counted

_MOST_FACTS = 60
_PLATE = re.compile(r"(\d+)[-/](\d+)")


@dataclass(frozen=True)
class Panel:
    """A vendor's export. Patterns match entries as `bare` spells them.

    Attributes:
        marks: Entries of its header.
        ids: The columns that can be the id, the best first. `id_name` renames the first.
        about: The names of the rows that describe the features.
        under: An entry soon after the header, unless the vendor is known by its `book`.
        last_fact: The column before the features, unless they fill the row `coded_by`.
        status: The end of a header over a feature's flags.
        limits: The names of the rows with limits of detection, the best first.
        logged: Whether the values are logarithms. They are if the title has `logged_by`.
    """

    marks: tuple[str, ...]
    ids: tuple[str, ...]
    about: str
    under: str | None = None
    book: Workbook | None = None
    id_name: str | None = None
    last_fact: str = "(?!)"
    coded_by: str | None = None
    status: str | None = None
    limits: tuple[str, ...] = ()
    logged: bool | None = None
    logged_by: str | None = None

    def recognises(self, source: Source) -> bool:
        header = find_header(source, *self.marks)
        if header is None or not self.under or (self.book and self.book.recognises(source)):
            return header is not None
        return header < (find_header(source, self.under) or 0) <= header + 6

    def read(self, source: Source) -> Table:
        header = find_header(source, *self.marks) or 0
        grid, findings = trimmed(source.grid, header, source.title)
        table = by_rows(grid, source.title)
        ids = matching(table.headers, *self.ids)
        described, naming, names = self._rows_about(table, ids[0])
        about = Table(table.source, names, table.grid[described, ALL].T)
        features = self._features(table, about, naming)
        measured = table.grid[ALL, features].filled.any(axis=1)
        identified = table.grid[ALL, [*ids, *table.with_role("sample type")]].filled.any(axis=1)
        samples = np.setdiff1d(np.flatnonzero(identified & measured), described)
        descriptions = describe(about.rows(features)).set_axis(features)
        table = replace(table, descriptions=descriptions).rows(samples)
        table, below = self._below_limits(source, table, about, features)
        flags = {at for at, name in enumerate(table.headers) if self._is_status(name)}
        facts = sorted(set(range(len(table.headers))) - {*features, *flags})
        table = replace(table.columns([*facts, *features]), facts=len(facts))
        if self.id_name:
            headers = list(table.headers)
            headers[facts.index(ids[0])] = self.id_name
            table = replace(table, headers=headers)
        title = find_header(source, self.logged_by) if self.logged_by else None
        table = replace(
            table,
            id=self.id_name or first_complete(table, self.ids, distinct=False),
            logged=True if title is not None and title < header else self.logged,
            findings=[*findings, *below],
        )
        return without_controls(table) if self.coded_by else table

    def _rows_about(self, table: Table, id_column: int) -> tuple[Array, int, list[str]]:
        """Return the rows that describe features, the column that names them, and their names."""
        words = table.grid[ALL, :_MOST_FACTS].text(numbers=False)
        found = [sorted(matching(column.tolist(), self.about)) for column in words.T]
        if not self.under:  # Only a row without a sample can describe the features.
            no_sample = table.text(id_column) == ""
            found = [[row for row in rows if no_sample[row]] for rows in found]
        naming = int(np.argmax(list(map(len, found))))
        rows = np.array(found[naming], int)
        return rows, naming if rows.size else id_column, words[rows, naming].tolist()

    def _features(self, table: Table, about: Table, naming: int) -> list[int]:
        if self.coded_by and (codes := matching(about.headers, self.coded_by)):
            return [at for at in np.flatnonzero(about.text(codes[0])).tolist() if at != naming]
        first = 1 + max([naming, *matching(table.headers, self.last_fact)])
        columns = range(first, len(table.headers))
        return [at for at in columns if not self._is_status(table.headers[at])]

    def _is_status(self, header: str) -> bool:
        return bool(self.status and header.endswith(self.status))

    def _below_limits(
        self, source: Source, table: Table, about: Table, features: Sequence[int]
    ) -> tuple[Table, list[Finding]]:
        """Return `table` with the values under the sheet's own limits read as below detection."""
        if not self.limits:
            return table, []
        kinds = table.grid.kinds
        # Values that were normalised after they were marked are not on the limits' scale.
        if (kinds == BELOW).any() and find_header(source, ".*normali[sz]ation.*") == 0:
            return table, []
        below = np.zeros(kinds.shape, bool)
        limits = _limits(table, about, matching(about.headers, *self.limits))
        below[:, features] = (table.grid.numbers < limits)[:, features]
        for at in features:
            if (flags := table.find(f"{table.headers[at]}{self.status}")) is not None:
                below[:, at] = np.char.endswith(table.text(flags).astype(str), "LOD")
        if not (count := int((below := below & (kinds == NUMBER)).sum())):
            return table, []
        message = (
            f"{counted(count, 'value')} of {table.source} under its own limit of detection, read "
            "as below detection."
        )
        grid = table.grid.censored(below)
        return replace(table, grid=grid), [Finding("below_detection", table.source, message)]


def _limits(table: Table, about: Table, rows: Sequence[int]) -> Array:
    """Return each entry's limit: the first that `rows` of `about` give for its sample's plate."""
    limits = np.full(table.grid.shape, np.nan)
    column = matching(table.headers, "platebarcode")
    codes = table.text(column[0]) if column else [""] * len(table)
    plates = [set(_PLATE.findall(code)) for code in codes]
    named = [set(_PLATE.findall(about.headers[row])) for row in rows]
    known = set().union(*named)
    for row, plate in zip(rows, named, strict=True):
        # A sample from a plate that no row names takes any row's limit.
        own = np.array([not plate or bool(plate & its) or not its & known for its in plates], bool)
        values = about.grid[ALL, [row]].numbers[:, 0]
        limits[own] = np.where(np.isnan(limits[own]), values, limits[own])
    return limits
