"""Any table with one header, with a sample in each row or in each column."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from mmray.cohorts.columns.roles import column_role
from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import HEAD_ROWS, Source
from mmray.cohorts.decoding.values import NUMBER, TEXT
from mmray.cohorts.descriptions import standard_positions
from mmray.cohorts.formats.annotations import (
    NAMES,
    VALUES,
    feature_names,
    numbers_rows,
    sample_columns,
)
from mmray.cohorts.formats.layouts import (
    by_columns,
    by_rows,
    chosen_quantity,
    matching,
    spread,
    trimmed,
    with_facts_above,
)
from mmray.cohorts.samples.ids import count_shared
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import bare, fold, listed


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Table:
    header = header_row(source)
    grid, findings = trimmed(source.grid, header, source.title)
    skipped = source.grid[:header, ALL].filled.any() and not source.spec.header
    if (source.spec.samples_in or _orientation(grid, source)) == "rows":
        table = by_rows(grid, source.title)
        if header:
            table = _by_bands(table, source, source.grid[[header - 1], grid.columns].row(0))
        skipped &= not table.facts
    else:
        table = _read_columns(source, grid, source.grid[:header, grid.columns])
        skipped &= table.facts == 1
    if skipped:
        message = f"Row {header + 1} of {source.title} is the header; the rows above were skipped."
        findings.append(Finding("lines_skipped", source.name, message))
    return replace(table, findings=[*findings, *table.findings])


def read_rows(source: Source) -> Table:
    """Return a table that is known to have an entry in each row."""
    return by_rows(trimmed(source.grid, header_row(source), source.title)[0], source.title)


def header_row(source: Source) -> int:
    """Return the row that `header` gives, or else the first about as full as the fullest."""
    if source.spec.header:
        return source.spec.header - 1
    counts = source.grid[:HEAD_ROWS, :2000].filled.sum(axis=1)
    if not counts.size or counts.max() < 2:
        raise InputError(
            f"{source.title} has no table in its first {HEAD_ROWS} rows: see `header`."
        )
    full = np.flatnonzero(counts > max(1, counts.max() / 2))
    # A header may be sparse, or lie under a full row of bands. A wanted name in the first entry
    # tells nothing, since it may start a row where samples are in columns.
    rows = range(min(full[0] + 8, len(counts)))
    for row in rows:  # A peak table's header lies under any rows about its samples.
        if row in full and _describes_features(source.head[row]):
            return row
    naming = [
        row
        for row in rows[: full[0] + 3]
        if counts[row] > 1
        and source.wanted & set(source.head[row][1:])
        and not (row > full[0] and source.grid[[row], :1].kinds == NUMBER)
    ]
    return next((row for row in naming if row in full), naming[0] if naming else int(full[0]))


def _by_bands(table: Table, source: Source, bands: list[str]) -> Table:
    """Return one quantity of each compound, where the `bands` above the header name compounds.

    MassHunter writes `Alanine Results` over that compound's `RT`, `Area` and `Final Conc.`.
    """
    keys, bands = list(map(fold, table.headers)), spread(bands)
    counts = Counter(keys)
    offered = {keys[at]: table.headers[at] for at in matching(table.headers[:200], *VALUES)}
    if not (repeated := [name for key, name in offered.items() if counts[key] > 1]):
        return table
    quantity, finding = chosen_quantity(source, repeated)
    values = [at for at, key in enumerate(keys) if key == fold(quantity)]
    values = [at for at in values if not matching([bands[at]], ".*istd(results)?")]
    names = [re.sub(r"(?i)\sresults$", "", bands[at]) for at in values]
    if len(set(names)) < 2:
        return table
    facts = [at for at, key in enumerate(keys) if counts[key] == 1]
    headers = [*(table.headers[at] for at in facts), *names]
    table = table.columns([*facts, *values])
    return replace(table, headers=headers, facts=len(facts), findings=[finding])


def _read_columns(source: Source, grid: Grid, above: Grid) -> Table:
    headers = grid.row(0)
    start, samples = _names_and_samples(source, grid)
    described = sorted(set(range(len(headers))) - set(samples))
    about = by_rows(grid[ALL, described], source.title)
    names = about.text(described.index(start)).tolist()
    codes: dict[str, int] = {}
    if len(described) > 1:
        first = [] if "mz" in standard_positions([headers[start]]) else [bare(headers[start])]
        typed = about.grid[ALL, [described.index(start)]].text()[:, 0]
        names, codes = feature_names(about, [*NAMES, *first])
        # A row about the samples keeps its own name.
        pairs = zip(names, typed, strict=True)
        names = [own if fold(own) in source.wanted or column_role(own) else n for n, own in pairs]
    id_name = headers[start] if len(described) == start + 1 and headers[start] else "id"
    table = by_columns(source, grid, samples, names, id_name)
    table = with_facts_above(replace(table, aliases=codes), above, samples)
    message = f"{source.title} was read with a sample in each column; `samples_in` changes that."
    findings = [Finding("samples_in_columns", source.name, message)] * (not source.spec.samples_in)
    if len(others := [headers[at] for at in described if headers[at]]) > 1:
        message = (
            f"In {source.title}, these describe features, and are no samples: {listed(others)}."
        )
        findings.append(Finding("columns_describe", source.name, message))
    ids = [headers[at] for at in samples]
    return replace(table, id=None if _repeats(ids) else table.id, findings=findings)


def _names_and_samples(source: Source, grid: Grid) -> tuple[int, list[int]]:
    """Return the first column that can name the features, and the columns of samples."""
    headers, measured = grid.row(0), sample_columns(grid, 0)
    folded, naming = list(map(fold, headers)), matching(headers, *NAMES)
    if source.spec.names_column and fold(source.spec.names_column) in folded:
        start = folded.index(fold(source.spec.names_column))
    elif numbers_rows(grid):
        start = int(1 not in measured)  # Or else the numbers are all the names there are.
    elif naming and headers[0] and measured[:2] == [0, 1]:  # The names come after the samples.
        return naming[0], [at for at in measured if at not in naming and headers[at]]
    else:
        start = 0
    return start, [at for at in measured if at > start]


def _orientation(whole: Grid, source: Source) -> str:
    if source.spec.names_column:
        return "columns"
    grid = whole[ALL, int(numbers_rows(whole) and whole.shape[1] > 3) :]
    header = grid[:1, :2000].text()[0].tolist()
    down = grid[1:2000, :1].text()[:, 0].tolist()
    roles = set(map(column_role, header[:200]))
    if source.wanted & set(map(fold, header[1:])):
        return "rows"
    if source.wanted & set(map(fold, down)):
        return "columns"
    if source.ids:
        across, *shares = count_shared([header, *whole[1:2000, :5].text().T], source.ids)
        # Numbers that count the features may equal some ids, as a header's words do not.
        if across > max(shares) or (across == max(shares) > 0 and _describes_features(header)):
            return "columns"
        if max(shares) and not _describes_features(header):
            return "rows"
    if "label" in map(column_role, down[:1]) and "label" not in roles:
        return "columns"
    names_features = matching(header[:1], NAMES[0], "compounds?|features?(id)?|metabolites")
    if _describes_features(header) or (names_features and "label" not in roles):
        return "columns"
    # MetaboAnalyst has the classes under the ids: one row of few words, over rows of numbers.
    kinds = grid[:HEAD_ROWS, 1:2000].kinds
    if len(kinds) > 2 and (kinds[2:] == NUMBER).mean() > 0.5:
        classes_below = (kinds[1] == TEXT).mean() > 0.9 and not (kinds[2:] == TEXT).all(0).any()
        if classes_below or (_repeats(header[1:]) and fold(header[0]) in source.wanted):
            return "columns"
    return "rows"


def _describes_features(header: list[str]) -> bool:
    """Return whether a header has a mass and a retention time, or a database's ids."""
    known = set(standard_positions(header[:30]))
    if not ({"mz", "retention_time"} <= known or known & {"hmdb", "kegg", "inchikey"}):
        return False
    return not {"clinical", "subject"} & set(map(column_role, header[:30]))


def _repeats(names: list[str]) -> bool:
    return 2 * len(set(names)) <= len(names)
