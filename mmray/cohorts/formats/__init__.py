"""The layouts that tables come in. A new one is a module and a line of `FORMATS`."""

from collections.abc import Callable
from dataclasses import replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import cimcb, isatab, mztab, plain, vendors, w4m, workbench
from mmray.cohorts.formats.naming import renamed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.names import fold, match_name

FORMATS: dict[str, tuple[Callable[[Source], bool], Callable[[Source], Table]]] = {
    "mwtab": (workbench.recognises, workbench.read),
    "mztab": (mztab.recognises, mztab.read),
    "isatab": (isatab.recognises, isatab.read),
    "w4m": (w4m.recognises, w4m.read),
    "cimcb": (cimcb.recognises, cimcb.read),
    "biocrates": (vendors.is_biocrates, vendors.read_biocrates),
    "metabolon": (vendors.is_metabolon, vendors.read_metabolon),
    "msdial": (vendors.is_msdial, vendors.read_msdial),
    "plain": (plain.recognises, plain.read),
}
"""Each format's test and reader. The first that recognises a file reads it."""


def read_table(source: Source) -> Table:
    if source.spec.format:
        name = match_name(source.spec.format, FORMATS, "format")
        if not FORMATS[name][0](source):
            raise InputError(f"{source.name} is not laid out as {name} is. Remove `format`.")
    else:
        name = next(name for name, (recognises, _) in FORMATS.items() if recognises(source))
    table = FORMATS[name][1](source)
    names = source.spec.names
    if names and not source.spec.names_column:
        table = renamed(table, source, names)
    elif names and not table.facts:
        raise InputError(f"{source.name} has samples in rows: give `names` a `sheet` or `table`.")
    return replace(table, format=name, explained=set(map(fold, source.spec.replace)))
