"""The CIMCB workbook: a `Data` sheet of samples, and a `Peak` sheet that names its features."""

from dataclasses import replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import plain
from mmray.cohorts.formats.naming import renamed
from mmray.cohorts.table import Table
from mmray.common.names import fold
from mmray.study.cohort import NamesSpec


def recognises(source: Source) -> bool:
    if not source.book or not {"Data", "Peak"} <= set(source.book.sheets):
        return False
    peaks = source.sheet("Peak")[:1, :].text()
    return source.sheet_name.lower() == "data" and {"name", "label"} <= set(
        map(fold, peaks.ravel())
    )


def read(source: Source) -> Table:
    table = plain.read(source)
    codes = set(map(fold, source.sheet("Peak").text().ravel())) - {"", "idx"}
    facts = [at for at, header in enumerate(table.headers) if fold(header) not in codes]
    peaks = [at for at, header in enumerate(table.headers) if fold(header) in codes]
    table = replace(table.columns(facts + peaks), facts=len(facts), id="SampleID", label="Class")
    if source.spec.names:
        return table
    return renamed(table, source, NamesSpec(sheet="Peak", key="Name", column="Label"))
