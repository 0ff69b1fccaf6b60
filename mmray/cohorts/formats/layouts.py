"""The two shapes that tables take: a sample per row, or a sample per column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.decoding.values import ABSENT
from mmray.cohorts.descriptions import describe
from mmray.cohorts.samples.ids import partners, refuse_repeats
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import bare, counted, listed, match_name

_SUMMARIES = "(grand)?totals?|sum|mean|average|median|sd|stdev|standarddeviation|min|max"
_CONTROL_SAMPLES = (
    r"controlsample(as|us|cs)?\d*|(neg|plate)ctrl.*|(sample|plate|negative)control\d*"
)
_CONTROL_ASSAYS = (
    r"(inc|det|ext|amp)ctrl\d*|(incubation|detection|extension|amplification)control.*"
)


def matching(names: Sequence[str], *patterns: str) -> list[int]:
    """Return the positions of the names that match as `bare` spells them, pattern by pattern."""
    keys = [bare(name) if name else "" for name in names]
    rules = map(re.compile, patterns)
    return list(
        dict.fromkeys(at for rule in rules for at, k in enumerate(keys) if rule.fullmatch(k))
    )


def find_header(source: Source, *marks: str) -> int | None:
    """Return the first row in which each of `marks` matches an entry as `bare` spells it."""
    rules = [re.compile(f"^({mark})$", re.MULTILINE) for mark in marks]
    rows = (at for at, words in enumerate(source.words) if all(r.search(words) for r in rules))
    return next(rows, None)


def spread(row: Sequence[str]) -> list[str]:
    """Return a row with each entry repeated over the gaps after it."""
    last = ""
    return [last := entry or last for entry in row]


def chosen_quantity(source: Source, offered: Sequence[str]) -> tuple[str, Finding]:
    """Return the quantity that `values` names, or else the first, and a finding that says so."""
    quantity = match_name(source.spec.values or offered[0], offered, "quantity", source.title)
    message = f"The values of {source.title} are each sample's {quantity}"
    if others := [name for name in offered if name != quantity]:
        message += f"; `values` can pick {listed(others)}"
    return quantity, Finding("values_chosen", source.name, f"{message}.")


def first_complete(table: Table, patterns: Sequence[str], distinct: bool = True) -> str | None:
    """Return the best of some columns that could be the id: one that most or all rows have."""
    columns = matching(table.headers[: table.facts], *patterns)
    for column in columns:
        ids = [id for id in table.text(column) if id]
        if len(set(ids)) == len(table) if distinct else 2 * len(set(ids)) > len(table):
            return table.names[column]
    return table.names[columns[-1 if distinct else 0]] if columns else None


def trimmed(grid: Grid, header: int, source: str) -> tuple[Grid, list[Finding]]:
    """Return the header and the rows under it, less empty rows and columns, notes and totals."""
    grid = grid[header:, ALL]
    grid = grid[~grid.blank_rows(), ALL]
    findings: list[Finding] = []
    if grid.shape[0] and (grid[ALL, -1:].kinds == ABSENT).any():
        grid, findings = _squared(grid, source)
    grid = grid[ALL, ~grid.T.blank_rows()]
    last = grid[1:, :1][-6:, ALL].text(numbers=False).ravel().tolist()[::-1]
    if summaries := list(takewhile(lambda name: matching([name], _SUMMARIES), last)):
        grid = grid[: -len(summaries), ALL]
        message = f"The last rows of {source} sum it up, and were skipped: {listed(summaries)}."
        findings.append(Finding("lines_skipped", source, message))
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
    """Return a table from a `grid` that starts with the header."""
    return Table(source, grid.row(0), grid[1:, ALL])


def names_from(grid: Grid, *naming: str) -> list[str]:
    """Return the filled entries of each row's `naming` columns, joined. The header comes first."""
    table = by_rows(grid, "")
    columns = matching(table.headers, *map(bare, naming)) or [0]
    return [" ".join(filter(None, row)) for row in zip(*map(table.text, columns), strict=True)]


def by_columns(
    source: Source,
    grid: Grid,
    samples: Sequence[int] | Array,
    names: Sequence[str] | Array,
    id_name: str = "id",
    described: Sequence[int] | None = None,
) -> Table:
    """Return a table from a `grid` that starts with the row of sample ids.

    The features get `names`, unless the study asks for a column. The `described` columns, by
    default all the others, give their descriptions.
    """
    if not len(samples):
        raise InputError(f"{source.title} has no columns of samples.")
    if described is None:
        described = np.delete(np.arange(grid.shape[1]), samples).tolist()
    about = by_rows(grid[ALL, described], source.title)
    if source.spec.names_column:
        names = about.text(about.position(source.spec.names_column))
    descriptions = describe(about)
    return Table(
        source.title,
        [id_name, *names],
        grid[ALL, samples].T,
        facts=1,
        id=id_name,
        descriptions=descriptions.set_axis(descriptions.index + 1),
    )


def with_facts_above(table: Table, above: Grid, samples: Sequence[int]) -> Table:
    """Return `table` with the rows above its header, each named before the first sample."""
    above = above[above[ALL, samples].filled.mean(axis=1) > 0.1, ALL]
    before = above[ALL, : samples[0]].text()
    names = [next(filter(None, row[::-1]), "") for row in before]
    if not names:
        return table
    facts = Table(table.source, names, above[ALL, samples].T)
    return table.with_facts(facts, np.arange(len(samples)))


def without_controls(table: Table) -> Table:
    """Return `table` without the control samples and control assays of Olink's kits."""
    controls = np.zeros(len(table), bool)
    ids = table.text(table.position(str(table.id)))
    controls[matching(ids.tolist(), _CONTROL_SAMPLES)] = True
    for column in matching(table.headers[: table.facts], "sampletype"):
        controls[matching(table.text(column).tolist(), ".*control|.*ctrl")] = True
    assays = matching(table.headers, _CONTROL_ASSAYS)
    findings = list(table.findings)
    if left := sorted({*ids[controls], *(table.headers[at] for at in assays)}):
        message = f"The kit's controls in {table.source} were left out: {listed(left)}."
        findings.append(Finding("rows_set_aside", "the kit's controls", message))
    table = table.columns(np.delete(np.arange(len(table.headers)), assays).tolist())
    return replace(table.rows(~controls), findings=findings)


def with_facts_by_id(table: Table, facts: Table) -> Table:
    """Return `table` with the columns of `facts`. Both start with the sample ids."""
    refuse_repeats(facts, 0)
    rows = partners(table.text(0), facts.text(0))
    findings = list(table.findings)
    if absent := sorted(filter(None, np.delete(facts.text(0), rows[rows >= 0]))):
        message = f"{counted(len(absent), 'sample')} described but not measured: {listed(absent)}."
        findings.append(Finding("rows_set_aside", f"not in {table.source}", message))
    table = table.with_facts(facts.columns(range(1, len(facts.headers))), rows)
    return replace(table, findings=findings)
