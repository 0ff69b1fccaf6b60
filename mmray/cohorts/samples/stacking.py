"""Stacking of several studies' tables on the columns that they share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.pieces import pieces_of_rows
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.files import check_size
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed
from mmray.study.cohort import TableSpec

ORIGIN = "source table"
"""The column that says which table a row came from."""


def origin_names(specs: Sequence[TableSpec]) -> list[str]:
    names = [spec.name or spec.sheet or getattr(spec.path, "stem", None) for spec in specs]
    return [
        name if isinstance(name, str) and names.count(name) == 1 else f"table {number}"
        for number, name in enumerate(names, 1)
    ]


def stacked(tables: Sequence[Table], specs: Sequence[TableSpec]) -> Table:
    """Return the tables as one. A name that one table has twice cannot be matched: it is lost."""
    first = tables[0]
    positions = [_unique_names(table, first.id) for table in tables]
    shared = [key for key in positions[0] if all(key in own for own in positions)]
    source = " + ".join(table.source for table in tables)
    if len(shared) < 2:
        raise InputError(f"The tables {source} share no features. Give their columns one name.")
    check_size(source, sum(map(len, tables)), len(shared))
    parts = [
        table.grid[ALL, [own[key] for key in shared]]
        for table, own in zip(tables, positions, strict=True)
    ]
    findings = [finding for table in tables for finding in table.findings]
    for table, own in zip(tables, positions, strict=True):
        kept = {own[key] for key in shared}
        if lost := [name for at, name in enumerate(table.names) if at not in kept]:
            message = (
                f"{counted(len(lost), 'column')} of {table.source} left out, as not in every "
                f"stacked table or named twice: {listed(lost)}."
            )
            findings.append(Finding("columns_not_shared", table.source, message))
    whole = first.columns([positions[0][key] for key in shared])
    whole = replace(whole, source=source, grid=Grid.joined(parts, axis=0), findings=findings)
    origins = np.repeat(origin_names(specs), [len(table) for table in tables])
    pieces = pieces_of_rows(source, {row: [name] for row, name in enumerate(origins.tolist())})
    column = Table(source, [ORIGIN], Grid.of(pieces, TableSpec(path=source)))
    return whole.with_facts(column, np.arange(len(origins)))


def _unique_names(table: Table, id_name: str | None) -> dict[str, int]:
    keys = [fold(header) for header in table.headers]
    own_id = table.find(table.id)
    if id_name and own_id is not None:
        keys[own_id] = fold(id_name)
    counts = Counter(keys)
    return {key: at for at, key in enumerate(keys) if counts[key] == 1}
