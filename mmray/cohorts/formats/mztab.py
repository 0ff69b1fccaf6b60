"""mzTab-M 2.0. An assay is a sample, and its study variable is the label."""

import re
from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import pieces_of_rows
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import by_columns, by_rows, names_from, trimmed
from mmray.cohorts.table import Table
from mmray.common.errors import InputError

_FACTS = ["assay", "study_variable", "subject"]


def recognises(source: Source) -> bool:
    return bool(re.search(rb'(^|[\r\n])"?MTD"?\t"?mzTab-version', source.file.start))


def read(source: Source) -> Table:
    sections: dict[str, dict[int, list[str]]] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", source.text)):
        row = [entry.strip().strip('"') for entry in line.split("\t")]
        sections.setdefault(row[0], {})[number] = row
    meta = {row[1]: row[2] for row in sections.get("MTD", {}).values() if len(row) > 2}
    # A file without a summary of molecules still has their features.
    head, body = ("SMH", "SML") if "SML" in sections else ("SFH", "SMF")
    if len(sections.get(head, ())) != 1 or body not in sections:
        raise InputError(
            f"{source.name} needs one SMH line and SML lines under it, as in mzTab-M 2.0."
        )
    rows = sections[head] | sections[body]
    grid = Grid.of(pieces_of_rows(source.name, dict(sorted(rows.items()))), source.spec)[
        np.array(list(rows)), 1:
    ]
    grid, findings = trimmed(grid, 0, source.name)
    header = grid.row(0)
    columns = [at for at, name in enumerate(header) if name.startswith("abundance_assay[")]
    names = names_from(grid, "chemical_name", "exp_mass_to_charge")
    table = by_columns(source, grid, columns, names)
    codes = grid[1:, :1].text()[:, 0]
    names = [name or f"{body} {code}" for name, code in zip(table.headers[1:], codes, strict=True)]

    variables: dict[str, list[str]] = {}
    for key, value in meta.items():
        if key.startswith("study_variable[") and key.endswith("-assay_refs"):
            for assay in re.findall(r"assay\[\d+\]", value):
                variables.setdefault(assay, []).append(meta.get(key.split("-")[0], key))
    facts = [
        [
            meta.get(assay, assay),
            " + ".join(variables.get(assay, [])),
            meta.get(f"{assay}-sample_ref", ""),
        ]
        for assay in (header[at].removeprefix("abundance_") for at in columns)
    ]
    table = replace(table.columns(range(1, len(table.headers))), headers=names)
    described = by_rows(Grid.of_rows(source.name, [_FACTS, *facts], source.spec), source.name)
    table = table.with_facts(described, np.arange(len(facts)))
    return replace(table, id=_FACTS[0], label=_FACTS[1], findings=findings)
