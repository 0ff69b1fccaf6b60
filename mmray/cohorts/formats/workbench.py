"""Metabolomics Workbench's mwTab, as text or JSON."""

import re
from dataclasses import replace
from typing import Any

from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import pieces_of_rows
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import by_columns, by_rows, with_facts_by_id
from mmray.cohorts.table import Table
from mmray.common.errors import InputError

_NAMES = ("Metabolite", "Bin range(ppm)")


def recognises(source: Source) -> bool:
    start = source.utf8[:200].lstrip()
    is_json = start.startswith(b"{") and b'"SUBJECT_SAMPLE_FACTORS"' in source.utf8
    return is_json or b"#METABOLOMICS WORKBENCH" in start


def read(source: Source) -> Table:
    try:
        data, samples, factors = _parse(source.utf8.decode())
    except Exception as error:  # The package has no error type of its own.
        cause = "".join(str(error).strip().splitlines()[-1:])[:150]
        raise InputError(
            f"{source.name} is not valid mwTab with sample factors and a table of metabolites "
            f"({type(error).__name__}: {cause}). Download it again; results that come "
            "in a file of their own are read as a plain table."
        ) from None

    def grid(rows: list[list[str]]) -> Grid:
        return Grid.of(pieces_of_rows(source.name, dict(enumerate(rows))), source.spec)

    table = by_columns(source, grid(data), range(1, len(data[0])), id_name="Sample ID")
    table = with_facts_by_id(table, by_rows(grid(samples), source.name))
    return replace(table, label=factors[0] if len(factors) == 1 else None)


def _parse(text: str) -> tuple[list[list[str]], list[list[str]], list[str]]:
    """The rows of the data and of the samples, each under a header, and the factors' names."""
    # The package's other entry points take a string for an address to download.
    from mwtab.mwtab import MWTabFile

    file = MWTabFile("text", duplicate_keys=True)
    file.read_from_str("\n".join(filter(str.strip, re.split("[\r\n]", text))).lstrip())
    data: list[list[str]] = []
    for entry in file[file.data_section_key]["Data"]:
        pairs = [(key, value) for key, value in entry.items() if key not in _NAMES]
        data = data or [[_NAMES[0], *(key for key, _ in pairs)]]
        if [key for key, _ in pairs] != data[0][1:] or "" in data[0]:
            raise ValueError(f"{entry[_NAMES[0]]!r} has not one value for each sample")
        data.append([_text(entry[_NAMES[0]]), *(_text(value) for _, value in pairs)])
    if not data:
        raise ValueError("the table is empty")

    entries = file["SUBJECT_SAMPLE_FACTORS"]
    factors = list(dict.fromkeys(key for entry in entries for key, _ in entry["Factors"].items()))
    described = [
        {"Sample ID": entry["Sample ID"], "Subject ID": entry.get("Subject ID")}
        | dict(entry["Factors"].items())
        | dict(entry.get("Additional sample data", {}).items())
        for entry in entries
    ]
    header = list(dict.fromkeys(["Sample ID", *(key for entry in described for key in entry)]))
    return data, [header, *([_text(e.get(key)) for key in header] for e in described)], factors


def _text(value: Any) -> str:
    return "" if value is None else str(value)
