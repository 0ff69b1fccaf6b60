"""The tables in some files, and how each relates to the one with the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmray.cohorts.columns.guesses import column_with_ids, guess_id, likely_labels
from mmray.cohorts.decoding.file import open_file
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.descriptions import standard_positions
from mmray.cohorts.formats import read_table, table_sheets
from mmray.cohorts.formats.annotations import NAMES
from mmray.cohorts.formats.layouts import matching
from mmray.cohorts.samples.ids import partners, respelt
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import fold
from mmray.study.cohort import TableSpec

_COMPANION = re.compile(r"[ias]_.*\.txt|.*(sample|variable)Metadata.*|.*_Results\.txt")
_LEAST_CORRELATION_OF_COPIES = 0.7


@dataclass(eq=False)
class Found:
    """A table, with the `entry` that names it in a study and its column of ids."""

    entry: dict[str, Any]
    table: Table
    id_column: int | None = None

    @classmethod
    def read(
        cls, entry: dict[str, Any], wanted: Sequence[str | None], ids: Sequence[str] = ()
    ) -> "Found":
        table = read_table(Source(TableSpec.model_validate(entry), Path(), {}, wanted, ids))
        return cls(entry, table, table.find(table.id))

    @property
    def stem(self) -> str:
        return str(self.entry.get("sheet") or self.entry["path"].stem)

    @property
    def ids(self) -> Array:
        if self.id_column is None:
            self.id_column = guess_id(self.table) or 0
        return self.table.text(self.id_column)

    @cached_property
    def measures(self) -> dict[str, int]:
        """The columns whose names tell no other role, by their folded names."""
        columns = range(self.table.facts, len(self.table.headers))
        return {fold(self.table.names[at]): at for at in columns if at not in self.table.roles}

    def join_on(self, ids: Array, name: str) -> bool:
        """Take the column with another table's `ids` as the id. Return whether most rows join."""
        self.id_column, count = column_with_ids(self.table, ids, name)
        return 2 * count > min(len(set(ids)), len(self.table))

    def rows_of(self, ids: Array) -> Array:
        """Return the row of each of `ids`, or -1."""
        rows = partners(ids, self.ids)
        return rows if (rows >= 0).any() else partners(ids, respelt(self.ids, ids))

    def has_columns_of(self, other: "Found") -> bool:
        common = len(self.measures.keys() & other.measures.keys())
        return 2 * common > min(len(self.measures), len(other.measures))

    def repeats(self, other: "Found") -> bool:
        """Return whether this table has the other's measurements again, on any scale."""
        if not self.has_columns_of(other):
            return False
        names = [name for name in self.measures if name in other.measures][:30]
        rows = self.rows_of(other.ids)
        own = self.table.grid[rows[rows >= 0], [self.measures[name] for name in names]]
        its = other.table.grid[rows >= 0, [other.measures[name] for name in names]]
        ranks = [pd.DataFrame(grid.numbers).rank() for grid in (own, its)]
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations = ranks[0].corrwith(ranks[1]).dropna()
        return correlations.empty or correlations.median() > _LEAST_CORRELATION_OF_COPIES


def read_all(
    paths: Sequence[Path], wanted: Sequence[str | None]
) -> tuple[list[Found], list[dict[str, Any]]]:
    """Return the tables of samples, and the entry of each that cannot be read as one."""
    found: list[Found] = []
    unread, errors = [], []
    for path in sorted(dict.fromkeys(paths), key=lambda own: bool(_COMPANION.fullmatch(own.name))):
        formats = {own.table.format for own in found}
        if _COMPANION.fullmatch(path.name) and formats & {"isatab", "w4m", "mwtab"}:
            continue
        if path.suffix.lower() in (".yaml", ".yml"):
            raise InputError(f"{path.name} is a study: give it alone, to `mmray run`.")
        open_file(TableSpec(path=path), Path(), keep=True)
        source = Source(TableSpec(path=path), Path(), {})
        sheets = table_sheets(source) if len(source.sheets) > 1 else []
        for entry in [{"sheet": sheet} for sheet in sheets] if len(sheets) > 1 else [{}]:
            try:
                found.append(Found.read({"path": path, **entry}, wanted))
            except InputError as error:
                unread.append({"path": path, **entry})
                errors.append(error)
    if not found:
        raise errors[0] if errors else InputError("Give a table of samples as well.")
    return found, unread


def with_label(found: Sequence[Found], label: str | None) -> Found:
    """Return the table that has the label, or most likely has it."""

    def rank(own: Found) -> tuple[bool, ...]:
        table = own.table
        likely = likely_labels(table)
        named = bool(table.label) or any(table.roles.get(at) == "label" for at in likely)
        lacks = label is not None and table.find(label) is None
        of_patients = bool(table.with_role("clinical", "follow-up"))
        signs = not _lists_features(table), named, bool(likely), of_patients, own.stem == "Data"
        return not lacks, *signs

    return max(found, key=rank) if len(found) > 1 else found[0]


def _lists_features(table: Table) -> bool:
    """Return whether a table looks like a dictionary of features, whose `Class` is no label."""
    described = set(standard_positions(table.headers[:30])) - {"chemical_class"}
    return not table.facts and bool(len(described) > 1 or matching(table.headers[:1], NAMES[0]))
