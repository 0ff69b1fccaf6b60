"""Workflow4Metabolomics' three tables, found from the path of the `dataMatrix`."""

from copy import copy
from dataclasses import replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import by_columns, names_from, trimmed, with_facts_by_id
from mmray.cohorts.formats.naming import with_names
from mmray.cohorts.formats.plain import header_row, read_rows
from mmray.cohorts.table import Table
from mmray.common.names import fold


def _beside(source: Source, part: str) -> Source:
    return source.beside(source.name.replace("dataMatrix", part))


def _exists(source: Source) -> bool:
    return bool(source.path and source.path.is_file())


def recognises(source: Source) -> bool:
    return (
        bool(source.path)
        and "dataMatrix" in source.name
        and _exists(_beside(source, "sampleMetadata"))
    )


def read(source: Source) -> Table:
    grid, findings = trimmed(source.grid, header_row(source), source.name)
    matrix = copy(source)  # A column of names is one of the variables' table.
    matrix.spec = source.spec.model_copy(update={"names": None})
    samples = read_rows(_beside(source, "sampleMetadata"))
    id_name = samples.headers[0] or "id"
    table = by_columns(matrix, grid, range(1, grid.shape[1]), names_from(grid), id_name)
    table = with_facts_by_id(replace(table, findings=findings), samples)
    column, about = source.spec.names_column, _beside(source, "variableMetadata")
    if not column and not _exists(about):
        return table
    variables, names = read_rows(about), source.spec.names
    key = variables.position(names.key) if column and names and names.key else 0
    if column:
        return with_names(table, variables, key, variables.position(column))
    if set(map(fold, table.headers)).isdisjoint(map(fold, variables.text(key))):
        return table
    return replace(with_names(table, variables, key, key), headers=table.headers)
