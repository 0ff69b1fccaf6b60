"""Workflow4Metabolomics' three tables, found from the path of the `dataMatrix`."""

from dataclasses import replace
from pathlib import Path

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import plain
from mmray.cohorts.formats.layouts import by_columns, trimmed, with_facts_by_id
from mmray.cohorts.formats.naming import read_rows, renamed
from mmray.cohorts.table import Table


def _beside(source: Source, part: str) -> Source:
    return source.beside(source.name.replace("dataMatrix", part))


def recognises(source: Source) -> bool:
    if not source.path or "dataMatrix" not in source.name:
        return False
    return Path(_beside(source, "sampleMetadata").path or "").is_file()


def read(source: Source) -> Table:
    grid, findings = trimmed(source.grid, plain.header_row(source), source.name)
    table = by_columns(source, grid, range(1, grid.shape[1]), own_names=False)
    samples = read_rows(_beside(source, "sampleMetadata"))
    id_name = samples.headers[0] or "id"
    table = replace(table, headers=[id_name, *table.headers[1:]], id=id_name, findings=findings)
    table = with_facts_by_id(table, samples)
    names = source.spec.names
    if names and names.table is None:
        variables = _beside(source, "variableMetadata").spec.path
        return renamed(table, source, names.model_copy(update={"table": variables}))
    return table
