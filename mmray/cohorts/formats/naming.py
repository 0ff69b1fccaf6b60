"""Features' names and descriptions from another sheet or file."""

from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.descriptions import describe, merged
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.names import fold, listed
from mmray.study.cohort import NamesSpec, TableSpec


def renamed(table: Table, source: Source, names: NamesSpec) -> Table:
    """Return `table` with the names that the study asks for. `key` defaults to the first column."""
    path = source.spec.path if names.table is None else names.table
    spec = TableSpec(path=path, sheet=names.sheet)
    lookup = read_rows(Source(spec, source.folder, source.hashes, [names.column]))
    key = lookup.position(names.key) if names.key else 0
    return with_names(table, lookup, key, lookup.position(names.column))


def with_names(table: Table, lookup: Table, key: int, name: int) -> Table:
    """Return `table` with its columns named and described by the rows of `lookup`.

    A column's header is among the codes in `key`, and stays usable as an alias.
    """
    codes, names = lookup.text(key), lookup.text(name)
    row_of = {fold(code): row for row, code in enumerate(codes) if code}
    rows = np.array([row_of.get(fold(header), -1) for header in table.headers], int)
    if (found := np.flatnonzero(rows >= 0)).size == 0:
        raise InputError(
            f"No column of {table.source} is among the codes {listed(codes)} of {lookup.source}. "
            "Give `names` the `key` column that holds them."
        )
    pairs = zip(table.headers, rows.tolist(), strict=True)
    return replace(
        table,
        headers=[(row >= 0 and names[row]) or header for header, row in pairs],
        aliases={table.headers[at]: at for at in found.tolist()},
        descriptions=merged(describe(lookup).iloc[rows[found]].set_axis(found), table.descriptions),
    )
