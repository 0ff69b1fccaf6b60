"""The layouts that tables come in. A new one is a description or a module, and a line here."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import isatab, long, mztab, plain, vendors, w4m, workbench
from mmray.cohorts.formats.naming import renamed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold, listed, match_name

MAX_SAMPLES = 500_000
_ENCODINGS = {"cp1252": "Windows-1252", "gb2312": "GBK", "utf_16": "UTF-16"}
Format = tuple[Callable[[Source], bool], Callable[[Source], Table]]


def _is_metabolon(source: Source) -> bool:
    return vendors.METABOLON_BOOK.recognises(source) or vendors.METABOLON.recognises(source)


def _read_metabolon(source: Source) -> Table:
    book = vendors.METABOLON_BOOK
    return book.read(source) if book.recognises(source) else vendors.METABOLON.read(source)


def _is_nightingale(source: Source) -> bool:
    in_book = vendors.NIGHTINGALE_BOOK.recognises(source)
    return vendors.NIGHTINGALE.recognises(source, known=in_book)


FORMATS: dict[str, Format] = {
    "mwtab": (workbench.recognises, workbench.read),
    "mztab": (mztab.recognises, mztab.read),
    "isatab": (isatab.recognises, isatab.read),
    "w4m": (w4m.recognises, w4m.read),
    "cimcb": (vendors.CIMCB_BOOK.recognises, vendors.CIMCB_BOOK.read),
    "biocrates": (vendors.BIOCRATES.recognises, vendors.BIOCRATES.read),
    "nightingale": (_is_nightingale, vendors.NIGHTINGALE.read),
    "olink": (vendors.OLINK.recognises, vendors.OLINK.read),
    "long": (long.recognises, long.read),
    "metabolon": (_is_metabolon, _read_metabolon),
    "msdial": (vendors.MSDIAL.recognises, vendors.MSDIAL.read),
    "mzmine": (vendors.MZMINE.recognises, vendors.MZMINE.read),
    "compound_discoverer": (
        vendors.COMPOUND_DISCOVERER.recognises,
        vendors.COMPOUND_DISCOVERER.read,
    ),
    "skyline": (vendors.SKYLINE.recognises, vendors.SKYLINE.read),
    "progenesis": (vendors.PROGENESIS.recognises, vendors.PROGENESIS.read),
    "xcms": (vendors.XCMS.recognises, vendors.XCMS.read),
    "plain": (plain.recognises, plain.read),
}
"""Each format's test and reader. The first that recognises a file reads it."""


def read_table(source: Source) -> Table:
    if not source.spec.sheet:
        sheets = (book.values_sheet(source) for book in vendors.WORKBOOKS)
        source = next((source.on_sheet(sheet) for sheet in sheets if sheet), source)
    if source.spec.format:
        name = match_name(source.spec.format, FORMATS, "format")
        if not FORMATS[name][0](source):
            raise InputError(f"{source.title} is not laid out as {name} is. Remove `format`.")
    else:
        name = next(name for name, (recognises, _) in FORMATS.items() if recognises(source))
    table = FORMATS[name][1](source)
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
