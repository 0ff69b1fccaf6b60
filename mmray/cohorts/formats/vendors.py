"""The exports of Biocrates' MetIDQ and WebIDQ, of Metabolon, and of MS-DIAL."""

from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import (
    by_columns,
    by_rows,
    find_header,
    trimmed,
    with_facts_above,
)
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.names import fold

_BIOCRATES = ("sample type", "sample identification", "measurement time")
_METABOLON = ("biochemical", "platform")
_MSDIAL = ("alignment id", "metabolite name")


def is_biocrates(source: Source) -> bool:
    return find_header(source, *_BIOCRATES) is not None


def is_metabolon(source: Source) -> bool:
    return bool(find_header(source, *_METABOLON))


def is_msdial(source: Source) -> bool:
    return bool(find_header(source, *_MSDIAL))


def read_biocrates(source: Source) -> Table:
    """Under the header come rows about the metabolites (class, limits), with no sample type."""
    grid, findings = trimmed(source.grid, find_header(source, *_BIOCRATES) or 0, source.name)
    table = by_rows(grid, source.name)
    typed, identified, last_fact = map(table.position, _BIOCRATES)
    table = table.rows((table.text(typed) != "") | (table.text(identified) != ""))
    return replace(table, facts=last_fact + 1, id=table.names[identified], findings=findings)


def read_metabolon(source: Source) -> Table:
    header = find_header(source, *_METABOLON) or 0
    grid, samples = _with_rows_above(source, header)
    # The entry before the samples heads both a column and the header's own row: `Group HMDB_ID`.
    own = "".join(grid.row(header)[samples[0] - 1].split()[:1])
    table = by_columns(source, grid[header:, ALL], samples, _METABOLON[0], id_name=own)
    table = with_facts_above(table, grid[:header, ALL], samples)
    ids = [name for name in table.names if fold(name).replace("_", " ").endswith("sample name")]
    return replace(table, id=ids[0] if ids else None)


def read_msdial(source: Source) -> Table:
    header = find_header(source, *_MSDIAL) or 0
    grid, columns = _with_rows_above(source, header)
    last = grid.row(header - 1)
    samples = [at for at in columns if fold(last[at]) not in ("average", "stdev")]
    body = grid[header:, ALL]
    table = by_columns(source, body, samples, _MSDIAL[1], id_name="File name")
    if not source.spec.names:
        places = by_columns(source, body, samples, "average mz", "quant mass", "average rt(min)")
        names = zip(table.headers, places.headers, strict=True)
        unknown = ("", "unknown")
        headers = [f"Unknown {place}" if fold(name) in unknown else name for name, place in names]
        table = replace(table, headers=headers)
    return replace(with_facts_above(table, grid[:header, ALL], samples), label="Class")


def _with_rows_above(source: Source, header: int) -> tuple[Grid, list[int]]:
    """Return the grid, and the columns of samples: those after the name of the row above."""
    grid = source.grid
    body, _ = trimmed(grid, header, source.name)
    above = np.flatnonzero(grid[max(header - 1, 0) : header, ALL].filled.any(axis=0))
    samples = [at for at in body.columns.tolist() if above.size and at > above[0]]
    if not samples:
        raise InputError(f"{source.name} has no rows about its samples above row {header + 1}.")
    return grid[np.r_[:header, body.rows], ALL], samples
