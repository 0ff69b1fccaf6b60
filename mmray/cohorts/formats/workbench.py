"""Metabolomics Workbench's mwTab, as text or JSON. A file may hold several analyses."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import by_columns, by_rows, trimmed, with_facts_by_id
from mmray.cohorts.formats.naming import with_names
from mmray.cohorts.samples.ids import refuse_repeats
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold

_ID = "Sample ID"
_MARK = "METABOLOMICS WORKBENCH"
_NAMES = ("Metabolite", "metabolite_name", "Bin range(ppm)")


@dataclass
class _Analysis:
    """`data` and `features` are rows under a header. `results` names a file with the data."""

    name: str
    samples: list[dict[str, str]] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)
    data: list[list[str]] = field(default_factory=list)
    features: list[list[str]] = field(default_factory=list)
    results: str = ""

    def add_sample(self, subject: str, id: str, factors: dict, more: dict) -> None:
        self.samples.append(more | factors | {_ID: id, "Subject ID": subject})
        self.factors += factors


def recognises(source: Source) -> bool:
    start = source.file.start.lstrip()
    is_json = start.startswith((b"{", b"[")) and f'"{_MARK}"'.encode() in start
    return is_json or f"#{_MARK}".encode() in start[:200]


def read(source: Source) -> Table:
    text = source.text.lstrip()
    try:
        analyses = list(_from_json(text) if text[0] in "{[" else _from_text(text))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{source.name} is not valid mwTab ({str(error)[:150]}). Download it again."
        ) from None
    samples: dict[str, dict[str, str]] = {}
    for entry in (entry for analysis in analyses for entry in analysis.samples):
        if samples.setdefault(entry[_ID], entry) != entry and len(analyses) == 1:
            raise InputError(f"{source.name} describes the sample {entry[_ID]!r} twice. Keep one.")
    if not samples:
        raise InputError(f"{source.name} has no SUBJECT_SAMPLE_FACTORS. Download it again.")
    factors = list(dict.fromkeys(name for analysis in analyses for name in analysis.factors))
    keys = (key for entry in samples.values() for key in entry)
    header = list(dict.fromkeys([_ID, "Subject ID", *factors, *keys]))
    rows = [header, *([_text(entry.get(key)) for key in header] for entry in samples.values())]
    table = _side_by_side([_table(source, own) for own in analyses], analyses, source)
    table = with_facts_by_id(replace(table, source=source.name), _rows(source, rows))
    return replace(table, label=factors[0] if len(factors) == 1 else None)


def _table(source: Source, analysis: _Analysis) -> Table:
    if len(analysis.data) > 1:
        width = len(analysis.data[0])
        for row in (row for row in analysis.data if any(row[width:]) or 1 < len(row) < width):
            raise InputError(f"{source.name}: {row[0]!r} has not one value for each sample.")
        grid = Grid.of_rows(source.name, [row[:width] for row in analysis.data], source.spec)
    elif analysis.results and source.path:
        source = source.beside(PureWindowsPath(analysis.results).name)
        if not (source.path and source.path.is_file()):
            raise InputError(f"The values are in {source.name}. Download it to the same folder.")
        grid = trimmed(source.grid, 0, source.name)[0]
    else:
        raise InputError(f"{source.name} has no table of metabolites. Download it again.")
    names = grid[ALL, :1].text()[:, 0]
    measured = np.array([fold(name) != "factors" for name in names])
    columns = np.flatnonzero(grid[:1, ALL].filled[0] | grid[1:, ALL].filled.any(axis=0))
    table = by_columns(source, grid[measured, ALL], columns[1:], names[measured][1:], _ID)
    refuse_repeats(table, 0)
    if {row[0] for row in analysis.features[1:]} & set(names[1:]):
        table = with_names(table, _rows(source, analysis.features), 0, 0)
    return replace(table, aliases={})


def _side_by_side(tables: list[Table], analyses: list[_Analysis], source: Source) -> Table:
    """Return every analysis' features in one table. A name in several gets its analysis' id."""
    if len(tables) == 1:
        return tables[0]
    ids = list(dict.fromkeys(id for table in tables for id in table.text(0)))
    shared = Counter(name for table in tables for name in set(table.headers[1:]))
    whole = _rows(source, [[_ID], *([id] for id in ids)])
    counts = []
    for table, analysis in zip(tables, analyses, strict=True):
        names = [f"{n} ({analysis.name})" if shared[n] > 1 else n for n in table.headers[1:]]
        row_of = {id: row for row, id in enumerate(table.text(0))}
        part = replace(table.columns(range(1, len(table.headers))), headers=names)
        whole = whole.beside(part, np.array([row_of.get(id, -1) for id in ids], int))
        counts.append(f"{analysis.name} ({len(names):,} features, {len(table):,} samples)")
    message = f"{source.name} has {len(tables)} analyses, all read: {', '.join(counts)}."
    return replace(whole, facts=1, id=_ID, findings=[Finding("analyses", source.name, message)])


def _from_text(text: str) -> Iterator[_Analysis]:
    for number, part in enumerate(text.split(f"#{_MARK}")[1:], 1):
        named = re.search(r"ANALYSIS_ID\W+(\w+)", part)
        analysis = _Analysis(named[1] if named else f"analysis {number}")
        section: list[list[str]] | None = None
        for line in filter(str.strip, re.split("[\r\n]", part)):
            key, *entries = row = [entry.strip().strip('"') for entry in line.split("\t")]
            if re.fullmatch(r"\w+_(START|END)", key):
                starts = re.fullmatch(r"(?:(MS|NMR)_\w+_DATA|METABOLITES)_START", key)
                section = starts and (analysis.data if starts[1] else analysis.features)
            elif section is not None:
                section.append(row)
            elif key == "SUBJECT_SAMPLE_FACTORS":
                subject, id, factors, more = [*entries, ""][:4]
                analysis.add_sample(subject, id, _pairs(factors, "|", ":"), _pairs(more, ";", "="))
            elif key.endswith("_RESULTS_FILE") and entries:
                analysis.results = entries[0]
        if section is not None:
            raise ValueError("a table has no end")
        yield analysis


def _pairs(text: str, between: str, within: str) -> dict[str, str]:
    pairs = (pair.partition(within) for pair in text.split(between))
    return {key.strip(): value.strip() for key, found, value in pairs if found}


def _from_json(text: str) -> Iterator[_Analysis]:
    """Yield each analysis, whether they follow one another or are in a list."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_loss)
    while text := text.lstrip(" \t\r\n,"):
        value, end = decoder.raw_decode(text)
        text = text[end:]
        files = value if isinstance(value, list) else [value] if _MARK in value else value.values()
        for file in files:
            analysis = _Analysis(_text(file[_MARK].get("ANALYSIS_ID")) or "analysis")
            for entry in file.get("SUBJECT_SAMPLE_FACTORS", []):
                more = entry.get("Additional sample data") or {}
                subject, id = _text(entry.get("Subject ID")), _text(entry[_ID])
                analysis.add_sample(subject, id, entry["Factors"], more)
            for key, section in file.items():
                if key.endswith("_DATA"):
                    analysis.data = _under_header(section.get("Data", []))
                    analysis.features = _under_header(section.get("Metabolites", []))
                for name in section if isinstance(section, dict) else ():
                    if name.endswith("_RESULTS_FILE"):
                        analysis.results = re.split(r"\s+UNITS:|\t", section[name])[0]
            yield analysis


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry = dict(pairs)
    if len(entry) < len(pairs) and pairs[0][0] in _NAMES:
        raise ValueError(f"{pairs[0][1]!r} has two values for one sample")
    return entry


def _under_header(entries: list[dict[str, Any]]) -> list[list[str]]:
    keys = list(dict.fromkeys(key for entry in entries for key in entry if key not in _NAMES))
    rows = [
        [_text(next(filter(None, map(entry.get, _NAMES)), None)), *map(_text, map(entry.get, keys))]
        for entry in entries
    ]
    return [[_NAMES[0], *keys], *rows]


def _rows(source: Source, rows: list[list[str]]) -> Table:
    return by_rows(Grid.of_rows(source.name, rows, source.spec), source.name)


def _text(value: Any) -> str:
    return "" if value is None else str(value)
