"""The layouts that tables come in. A new one is a description or a module, and a line here."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import isatab, long, mztab, plain, vendors, w4m, workbench
from mmray.cohorts.formats.naming import renamed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold, listed, match_name

MAX_SAMPLES = 500_000
_ENCODINGS = {"cp1252": "Windows-1252", "gb2312": "GBK", "utf_16": "UTF-16"}


class Format(Protocol):
    """A module or a vendor's description."""

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Table: ...


FORMATS: list[tuple[str, Format]] = [
    ("mwtab", workbench),
    ("mztab", mztab),
    ("isatab", isatab),
    ("w4m", w4m),
    ("cimcb", vendors.CIMCB_BOOK),
    ("biocrates", vendors.BIOCRATES),
    ("nightingale", vendors.NIGHTINGALE),
    ("olink", vendors.OLINK),
    ("long", long),
    ("metabolon", vendors.METABOLON_BOOK),
    ("metabolon", vendors.METABOLON),
    ("msdial", vendors.MSDIAL),
    ("mzmine", vendors.MZMINE),
    ("compound_discoverer", vendors.COMPOUND_DISCOVERER),
    ("skyline", vendors.SKYLINE),
    ("progenesis", vendors.PROGENESIS),
    ("xcms", vendors.XCMS),
    ("plain", plain),
]
"""The first that recognises a file reads it."""


def read_table(source: Source) -> Table:
    if not source.spec.sheet:
        sheets = (book.values_sheet(source) for book in vendors.WORKBOOKS)
        source = next((source.on_sheet(sheet) for sheet in sheets if sheet), source)
    asked = source.spec.format and match_name(source.spec.format, dict(FORMATS), "format")
    for name, format in FORMATS:
        if (not asked or name == asked) and format.recognises(source):
            break
    else:
        raise InputError(f"{source.title} is not laid out as {asked} is. Remove `format`.")
    table = format.read(source)
    if len(table) > MAX_SAMPLES:
        raise InputError(
            f"{table.source} has {len(table):,} samples. The limit is {MAX_SAMPLES:,}."
        )
    names = source.spec.names
    if names and not source.spec.names_column:
        table = renamed(table, source, names)
    elif names and not table.facts:
        raise InputError(f"{source.title} has samples in rows: give `names` a `sheet` or `table`.")
    return replace(
        table,
        format=name,
        label=None if table.find(table.label) is None else table.label,
        explained={fold(new) for new in source.spec.replace.values() if new},
        findings=[*_encodings(source, table), *table.findings],
    )


def table_sheets(source: Source) -> list[str]:
    """Return a workbook's sheets that hold tables. A vendor's own sheets count as one."""
    sheets = source.sheets
    for book in vendors.WORKBOOKS:
        if values := book.values_sheet(source):
            sheets = [name for name in sheets if name == values or not book.owns(name)]
    return list(filter(source.is_table, sheets)) or sheets[:1]


def _encodings(source: Source, table: Table) -> Iterator[Finding]:
    """Yield a finding for each text file that is not UTF-8, with a name to check it by."""
    for file, encoding in source.encodings.items():
        if encoding not in ("ascii", "utf_8"):
            message = f"{file} was read as {_ENCODINGS.get(encoding, encoding)} text."
            words = {*table.headers, *table.grid[:200, :20].text(numbers=False).ravel()}
            if example := sorted(word for word in words if not word.isascii())[:1]:
                message += f" If {listed(example)} is garbled, save it as UTF-8 or give `encoding`."
            yield Finding("encoding", file, message)
