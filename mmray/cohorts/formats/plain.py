"""Any table with one header, MetaboAnalyst's two orientations among them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mmray.cohorts.columns.roles import column_role
from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import HEAD_ROWS, Source
from mmray.cohorts.decoding.values import NUMBER, TEXT
from mmray.cohorts.formats.layouts import by_columns, by_rows, trimmed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Table:
    header = header_row(source)
    grid, findings = trimmed(source.grid, header, source.name)
    if source.grid[:header, ALL].filled.any() and not source.spec.header:
        message = f"Row {header + 1} of {source.name} is the header; the rows above were skipped."
        findings.append(Finding("lines_skipped", source.name, message))
    if (source.spec.samples_in or _orientation(grid, source)) == "rows":
        return replace(by_rows(grid, source.name), findings=findings)
    ids = grid.row(0)
    naming = fold(source.spec.names_column or ids[0])
    first = 1 + next((at for at, name in enumerate(ids) if fold(name) == naming), 0)
    table = by_columns(source, grid, range(first, len(ids)), id_name=ids[0] or "id")
    if not source.spec.samples_in:
        message = f"{source.name} was read with a sample in each column; `samples_in` changes that."
        findings.append(Finding("samples_in_columns", source.name, message))
    return replace(table, id=None if _repeats(ids) else table.id, findings=findings)


def header_row(source: Source) -> int:
    """Return the row that `header` gives, or else the first about as full as the fullest."""
    if source.spec.header:
        return source.spec.header - 1
    counts = source.grid[:HEAD_ROWS, :2000].filled.sum(axis=1)
    if not counts.size or counts.max() < 2:
        raise InputError(f"{source.name} has no table in its first {HEAD_ROWS} rows: see `header`.")
    full = np.flatnonzero(counts > max(1, counts.max() / 2))
    # A header may be sparse, or lie under a full row of bands. A wanted name in the first entry
    # tells nothing, since it may start a row where samples are in columns.
    naming = [
        row
        for row, names in enumerate(source.head[: full[0] + 3])
        if counts[row] > 1 and source.wanted & set(names[1:])
    ]
    return next((row for row in naming if row in full), naming[0] if naming else int(full[0]))


def _orientation(grid: Grid, source: Source) -> str:
    if source.spec.names_column:
        return "columns"
    header = grid[:1, :2000].text()[0].tolist()
    down = grid[1:2000, :1].text()[:, 0].tolist()
    if source.wanted & set(map(fold, header[1:])):
        return "rows"
    if source.wanted & set(map(fold, down)):
        return "columns"
    if source.ids:
        across = _shared(header, source.ids)
        if across > max(_shared(column, source.ids) for column in grid[1:2000, :5].text().T):
            return "columns"
        return "rows"
    if "label" in map(column_role, down[:1]) and "label" not in map(column_role, header):
        return "columns"
    # MetaboAnalyst has the classes under the ids: one row of few words, over rows of numbers.
    kinds = grid[:HEAD_ROWS, 1:2000].kinds
    if len(kinds) > 2 and (kinds[2:] == NUMBER).mean() > 0.5:
        classes_below = (kinds[1] == TEXT).mean() > 0.9 and not (kinds[2:] == TEXT).all(0).any()
        if classes_below or (_repeats(header) and fold(header[0]) in source.wanted):
            return "columns"
    return "rows"


def _shared(names: Collection[str], ids: Collection[str]) -> int:
    return len({fold(name) for name in names}.intersection(ids))


def _repeats(names: list[str]) -> bool:
    return 2 * len(set(names[1:])) <= len(names) - 1
