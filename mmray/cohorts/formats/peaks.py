"""Peak tables: a feature in each row, with columns that describe it and one for each sample."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.pieces import pieces_of_rows
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.annotations import feature_names, sample_columns
from mmray.cohorts.formats.layouts import (
    by_columns,
    by_rows,
    chosen_quantity,
    find_header,
    first_complete,
    matching,
    spread,
    trimmed,
    with_facts_above,
)
from mmray.cohorts.table import Table
from mmray.common.names import file_stem, fold


@dataclass(frozen=True)
class PeakTable:
    """A vendor's peak table. Patterns match headers as `bare` spells them.

    The samples' columns are told by `quantities`, `bands` or `rows_above`, or else as in a plain
    table. The first quantity or band that the file has is used.

    Attributes:
        marks: Entries of its header.
        names: The columns that can name a feature, the best first.
        quantities: Patterns for the samples' headers as typed. The first group is the sample.
        bands: Entries over the samples, two rows above the header. The classes lie in between.
        rows_above: Whether rows above the header describe the samples.
        total: The column that each class's count of peaks follows.
        ids: The rows above that can be the id. Otherwise it is the header, called `id_name`.
    """

    marks: tuple[str, ...]
    names: tuple[str, ...]
    quantities: Mapping[str, str] = field(default_factory=dict)
    bands: Mapping[str, str] = field(default_factory=dict)
    rows_above: bool = False
    total: str | None = None
    ids: tuple[str, ...] = ()
    id_name: str = "Sample"
    label: str | None = None

    def recognises(self, source: Source) -> bool:
        header = find_header(source, *self.marks)
        if header is None or source.spec.samples_in == "rows":
            return False
        if self.quantities or self.bands:
            return bool(self._offered(source, header))
        # A sheet that only lists the features has too few numbers.
        return len(sample_columns(source.grid[header:, ALL])) > 1

    def read(self, source: Source) -> Table:
        header = find_header(source, *self.marks) or 0
        body, findings = trimmed(source.grid, header, source.title)
        above = source.grid[:header, ALL]
        grid = source.grid[body.rows, ALL] if header else body
        headers, id_name = grid.row(0), self.id_name
        if offered := self._offered(source, header, grid):
            quantity, finding = chosen_quantity(source, list(offered))
            samples, findings = list(offered[quantity]), [*findings, finding]
        elif self.rows_above and (samples := _under_named_rows(above, body)):
            if self.ids:  # One entry heads both a column and the header's row: `Group HMDB_ID`.
                words = headers[samples[0] - 1].split()
                id_name = words[0] if len(words) > 1 else id_name
        else:
            samples = self._without_counts(grid, sample_columns(grid))

        measures = {at for columns in offered.values() for at in columns} | set(samples)
        described = [at for at in range(len(headers)) if at not in measures]
        names, codes = feature_names(by_rows(grid[ALL, described], source.title), self.names)
        if self.quantities:
            ids = [offered[quantity].get(at, name) for at, name in enumerate(headers)]
            row = Grid.of(pieces_of_rows(source.title, {header: ids}), source.spec)[-1:, ALL]
            grid = Grid.joined([row, grid[1:, ALL]], axis=0)
        table = by_columns(source, grid, samples, names, id_name, described)
        table = replace(table, aliases=codes)
        if self.bands:
            table = table.with_facts(self._classes(source, above, samples), np.arange(len(samples)))
        elif self.rows_above:
            table = with_facts_above(table, above, samples)
        id_name = first_complete(table, self.ids, distinct=False) or id_name
        if self.ids and len(set(table.text(table.position(id_name)))) < len(table) / 2:
            return replace(table, id=None, findings=findings)  # The header holds the groups.
        return replace(table, id=id_name, label=self.label, findings=findings)

    def _offered(
        self, source: Source, header: int, grid: Grid | None = None
    ) -> dict[str, dict[int, str]]:
        """Return each quantity that the file has, with its columns and their samples' names."""
        if not self.quantities and not self.bands:
            return {}
        grid = source.grid[header:, ALL] if grid is None else grid
        headers, offered = grid.row(0), {}
        for name, pattern in self.quantities.items():
            found = [re.fullmatch(pattern, own, re.IGNORECASE) for own in headers]
            offered[name] = {at: file_stem(own[1]) for at, own in enumerate(found) if own}
        for row in range(max(0, header - 2), header if self.bands else 0):
            bands, measured = spread(source.grid.row(row)), set(sample_columns(grid))
            for name, pattern in self.bands.items():
                columns = [at for at in matching(bands, pattern) if at in measured]
                offered[name] = offered.get(name) or {at: headers[at] for at in columns}
        return {name: columns for name, columns in offered.items() if columns}

    def _classes(self, source: Source, above: Grid, samples: Sequence[int]) -> Table:
        """Return the classes, each of which stands over the first of its samples."""
        classes = spread(above.row(-1))
        rows = [[str(self.label)], *([classes[at]] for at in samples)]
        return by_rows(Grid.of_rows(source.title, rows, source.spec), source.title)

    def _without_counts(self, grid: Grid, samples: list[int]) -> list[int]:
        """Return `samples` less the first few, which count each class's peaks."""
        for total in matching(grid.row(0), self.total)[:1] if self.total and samples else ():
            most, numbers = grid[1:, [total]].numbers, grid[1:, samples[:50]].numbers
            counts = ((numbers % 1 == 0) & (numbers <= most)).all(axis=0) & numbers.any(axis=0)
            samples = samples[int(np.argmin(counts)) :]
        return samples


def _under_named_rows(above: Grid, body: Grid) -> list[int]:
    """Return the columns after the name of the last row above the header, less summaries."""
    above = above[~above.blank_rows(), ALL]
    last = above.row(-1) if above.shape[0] else []
    filled = [at for at, entry in enumerate(last) if entry]
    if len(filled) < 2 or not filled[0]:
        return []
    columns = [at for at in body.columns.tolist() if at > filled[0]]
    numbers = np.isfinite(body[1:300, ALL].numbers).any(axis=0)
    columns = [at for at in columns if last[at] or at in body.columns[numbers]]
    return [at for at in columns if fold(last[at]) not in ("average", "stdev")]
