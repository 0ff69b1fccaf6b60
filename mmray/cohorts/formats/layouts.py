"""The two shapes that tables take: a sample per row, or a sample per column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.decoding.values import ABSENT
from mmray.cohorts.descriptions import describe
from mmray.cohorts.samples.ids import partners, refuse_repeats
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed, match_name


def find_header(source: Source, *marks: str) -> int | None:
    """Return the first row whose first entries hold all of a format's `marks`."""
    for position, row in enumerate(source.head):
        if set(marks) <= set(row):
            return position
    return None


def trimmed(grid: Grid, header: int, source: str) -> tuple[Grid, list[Finding]]:
    """Return the header and the rows under it, less empty rows, empty columns and footnotes."""
    grid = grid[header:, ALL]
    grid = grid[~grid.blank_rows(), ALL]
    findings: list[Finding] = []
    if grid.shape[0] and (grid[ALL, -1:].kinds == ABSENT).any():
        grid, findings = _squared(grid, source)
    grid = grid[ALL, ~grid.T.blank_rows()]
    if grid.shape[0] < 2:
        raise InputError(f"{source} has no rows under its header. Check the file, or `header`.")
    return grid, findings


def _squared(grid: Grid, source: str) -> tuple[Grid, list[Finding]]:
    """Refuse a row that is longer or shorter than the rest: its entries may have slipped."""
    widths = (grid.kinds != ABSENT).sum(axis=1)
    notes = (grid.filled.sum(axis=1) == 1) & (widths < widths[0])
    findings = []
    if notes.any():
        lines = listed(sorted(grid[notes, :1].text()[:, 0]))
        message = f"Lines of {source} that hold a single cell were skipped: {lines}."
        findings.append(Finding("lines_skipped", source, message))
    grid, widths = grid[~notes, ALL], widths[~notes]
    usual = np.bincount(widths[1:]).argmax() if len(widths) > 1 else widths[0]
    named = np.flatnonzero(grid[:1, ALL].filled[0])[-1] + 1
    expected = usual if named <= usual <= widths[0] + 1 else widths[0]
    if (odd := np.flatnonzero(widths[1:] != expected) + 1).size:
        raise InputError(
            f"{source}, row {grid.rows[odd[0]] + 1} has {widths[odd[0]]} cells where "
            f"{expected} are expected. Look for a missing cell, an unclosed quote, or a separator "
            "inside a name or number."
        )
    grid = grid[ALL, :expected]
    if expected > widths[0] and grid[1:, -1:].filled.any():  # As R writes row names.
        grid = Grid.joined([grid[:1, np.arange(-1, expected - 1)], grid[1:, ALL]], axis=0)
    return grid, findings


def by_rows(grid: Grid, source: str) -> Table:
    """`grid` starts with the header."""
    return Table(source, grid.row(0), grid[1:, ALL])


def by_columns(
    source: Source,
    grid: Grid,
    samples: Sequence[int],
    *naming: str,
    id_name: str = "id",
    own_names: bool = True,
) -> Table:
    """`grid` starts with the row of sample ids. A feature takes its name from the column that
    the study asks for, or else from the filled entries of the `naming` columns."""
    header = grid.row(0)
    if own_names and source.spec.names_column:
        naming = (match_name(source.spec.names_column, header, "column", source.name),)
    folded = [fold(name) for name in header]
    columns = [folded.index(fold(name)) for name in naming if fold(name) in folded] or [0]
    parts = Table(source.name, header, grid[1:, ALL])
    headers = [" ".join(filter(None, row)) for row in zip(*map(parts.text, columns), strict=True)]
    if not len(samples):
        raise InputError(f"{source.name} has no columns of samples.")
    others = sorted(set(range(len(header))) - set(samples))
    described = describe(parts.columns(others))
    return Table(
        source.name,
        [id_name, *headers],
        grid[ALL, samples].T,
        facts=1,
        id=id_name,
        descriptions=described.set_axis(described.index + 1),
    )


def with_facts_above(table: Table, above: Grid, samples: Sequence[int]) -> Table:
    """Adds the rows above a header, each named in the column before the first sample."""
    above = above[~above[ALL, samples].blank_rows(), ALL]
    names = above[ALL, [samples[0] - 1]].text()[:, 0].tolist()
    facts = Table(table.source, names, above[ALL, samples].T)
    return table.with_facts(facts, np.arange(len(samples)))


def with_facts_by_id(table: Table, facts: Table) -> Table:
    """Adds the rows of `facts`. Both tables have the sample ids in their first column."""
    refuse_repeats(facts, 0)
    rows = partners(table.text(0), facts.text(0))
    findings = list(table.findings)
    if absent := sorted(filter(None, np.delete(facts.text(0), rows[rows >= 0]))):
        message = f"{counted(len(absent), 'sample')} described but not measured: {listed(absent)}."
        findings.append(Finding("rows_set_aside", f"not in {table.source}", message))
    table = table.with_facts(facts.columns(range(1, len(facts.headers))), rows)
    return replace(table, findings=findings)
