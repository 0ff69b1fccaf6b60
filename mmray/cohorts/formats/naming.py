"""Features' names and descriptions from another sheet or file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmray.cohorts.cohort import Block
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.descriptions import describe, merged
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.table import GIVEN_NAME, Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed
from mmray.study.cohort import NamesSpec, TableSpec

_MOST_KEY_COLUMNS = 30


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


def key_column(lookup: Table, names: Collection[str]) -> tuple[int, int]:
    """Return the column that has the most of some folded names, and how many."""
    columns = range(len(lookup.headers))[:_MOST_KEY_COLUMNS]
    counts = [len(set(map(fold, lookup.text(at))).intersection(names) - {""}) for at in columns]
    return int(np.argmax(counts)), max(counts)


def with_descriptions(
    blocks: Mapping[str, Block],
    codes: Mapping[str, str],
    specs: Sequence[TableSpec],
    folder: Path,
    hashes: dict[str, str],
) -> tuple[dict[str, Block], list[Finding]]:
    """Return `blocks` with what the tables say of their features, in place of what files said.

    A table has a row for each feature, found by its name or by the code that `codes` give it.
    """
    blocks, findings = dict(blocks), []
    keys = {
        name: [fold(own) for own in (name, codes.get(name, ""), given) if own]
        for block in blocks.values()
        for name, given in zip(
            block.descriptions.index, block.descriptions[GIVEN_NAME], strict=True
        )
    }
    for spec in specs:
        lookup = read_rows(Source(spec, folder, hashes))
        best = key_column(lookup, {key for own in keys.values() for key in own})[0]
        column = lookup.position(spec.id) if spec.id else best
        row_of = {fold(key): row for row, key in reversed(list(enumerate(lookup.text(column))))}
        rows = {name: row_of[key] for name in keys for key in keys[name][::-1] if key in row_of}
        if not rows:
            raise InputError(
                f"No column of {lookup.source} holds the features' names, such as "
                f"{listed(list(keys)[:3])}. Add one, or remove the table from `descriptions`."
            )
        described = describe(lookup)
        for key, block in blocks.items():
            names = [name for name in block.descriptions.index if name in rows]
            added = described.iloc[[rows[name] for name in names]].set_axis(names)
            known = merged(added, block.descriptions).reindex(block.descriptions.index)
            blocks[key] = replace(block, descriptions=known)
        message = (
            f"{lookup.source} describes {len(rows):,} of {counted(len(keys), 'feature')}, found by "
            f"its column {lookup.names[column]!r}."
        )
        findings.append(Finding("features_described", lookup.source, message))
    return blocks, findings
