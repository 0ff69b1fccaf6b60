"""MetaboLights' ISA-Tab: a metabolite file `m_*`, with the sample and assay files beside it."""

from dataclasses import replace

import numpy as np

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import by_columns, find_header, names_from, trimmed
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.samples.ids import partners
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import fold

_MARK = "metabolite_identification"
_MARKS = ("metaboliteidentification", "databaseidentifier")
_FACTS = ("source name", "factor value[", "characteristics[", "comment[")


def recognises(source: Source) -> bool:
    return _is_index(source) or find_header(source, *_MARKS) is not None


def _is_index(source: Source) -> bool:
    return source.name.startswith("i_") and b"ONTOLOGY SOURCE REFERENCE" in source.file.start


def _files(source: Source, prefix: str) -> list[Source]:
    found = source.path.parent.glob(f"{prefix}_*.t[sx][vt]") if source.path else []
    return [source.beside(path.name) for path in sorted(found)]


def read(source: Source) -> Table:
    if _is_index(source):
        found = _files(source, "m")
        if len(found) != 1:
            raise InputError(
                f"{source.name} has {len(found)} metabolite files beside it. Give one as `table`, "
                f"and any others as blocks: {', '.join(file.name for file in found) or 'm_*.tsv'}."
            )
        source = found[0]
    grid, findings = trimmed(source.grid, find_header(source, _MARKS[0]) or 0, source.name)
    header = grid.row(0)
    studies = [read_rows(file) for file in _files(source, "s")]
    if not studies:
        raise InputError(f"{source.name} needs its study's sample file, s_*.txt, in its folder.")
    study, rows = max(
        ((study, _sample_rows(source, study, header)) for study in studies),
        key=lambda pair: (pair[1] >= 0).sum(),
    )
    samples = [at for at, row in enumerate(rows) if row >= 0]
    if not samples:
        raise InputError(f"No column of {source.name} is a sample that {study.source} lists.")
    samples = list(range(samples[0], len(header)))  # An unlisted sample is then counted as such.

    places = names_from(grid, "chemical_shift", "mass_to_charge", "retention_time")
    names = [name or place for name, place in zip(names_from(grid, _MARK), places, strict=True)]
    table = by_columns(source, grid, samples, names, "Sample Name")
    facts = [at for at, name in enumerate(study.headers) if fold(name).startswith(_FACTS)]
    factors = [name for name in study.headers if fold(name).startswith("factor value[")]
    sample_name = study.position("Sample Name")
    known = [at for at in samples if rows[at] >= 0]
    if list(study.text(sample_name)[rows[known]]) != [header[at] for at in known]:
        # The columns are headed by assays. A sample's name is the id unless it was run twice.
        id_name = study.names[sample_name] if len(set(rows[known])) == len(known) else "Assay Name"
        table = replace(table, headers=["Assay Name", *table.headers[1:]], id=id_name)
        facts.append(sample_name)
    table = table.with_facts(study.columns(facts), rows[samples])
    return replace(table, label=factors[0] if len(factors) == 1 else None, findings=findings)


def _sample_rows(source: Source, study: Table, header: list[str]) -> Array:
    """Return each column's row in the sample file. It is headed by a sample or an assay."""
    listed_samples = study.text(study.position("Sample Name"))
    rows = partners(header, listed_samples)
    for file in _files(source, "a"):
        assay = read_rows(file)
        samples = assay.text(assay.position("Sample Name"))
        for column, name in enumerate(assay.headers):
            if name.endswith("Assay Name"):
                sample_of = np.append(samples, "")[partners(header, assay.text(column))]
                found = partners(sample_of, listed_samples)
                rows[rows < 0] = found[rows < 0]
    return rows
