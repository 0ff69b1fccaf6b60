"""Features' names from another sheet or file."""

from dataclasses import replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import plain
from mmray.cohorts.formats.layouts import by_rows, trimmed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.names import fold, listed
from mmray.study.cohort import NamesSpec, TableSpec


def renamed(table: Table, source: Source, names: NamesSpec) -> Table:
    """The old headers stay usable as aliases. `names.key` defaults to the first column."""
    path = source.spec.path if names.table is None else names.table
    spec = TableSpec(path=path, sheet=names.sheet)
    lookup = Source(spec, source.folder, source.hashes, [names.column])
    key = read_rows(lookup)
    codes = key.text(key.position(names.key) if names.key else 0)
    given = zip(codes, key.text(key.position(names.column)), strict=True)
    by_code = {fold(code): name for code, name in given if code and name}
    aliases = {header: at for at, header in enumerate(table.headers) if fold(header) in by_code}
    if not aliases:
        raise InputError(
            f"No column of {table.source} is among the codes {listed(codes)} of {key.source}. "
            "Give `names` the `key` column that holds them."
        )
    headers = [by_code.get(fold(header), header) for header in table.headers]
    return replace(table, headers=headers, aliases=aliases)


def read_rows(source: Source) -> Table:
    """A table that is known to have an entry per row."""
    return by_rows(trimmed(source.grid, plain.header_row(source), source.name)[0], source.name)
