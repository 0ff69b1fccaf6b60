"""Descriptions of features from a table that the study names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmray.cohorts.cohort import Block
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.descriptions import describe, merged
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.table import GIVEN_NAME, Table
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed
from mmray.study.cohort import TableSpec

_MOST_KEY_COLUMNS = 30


def key_column(lookup: Table, names: Collection[str]) -> tuple[int, int]:
    """Return the column that has the most of some folded names, and how many."""
    columns = range(len(lookup.headers))[:_MOST_KEY_COLUMNS]
    counts = [len(set(map(fold, lookup.text(at))).intersection(names) - {""}) for at in columns]
    return int(np.argmax(counts)), max(counts)


def with_descriptions(
    blocks: Mapping[str, Block],
    codes: Mapping[str, str],
    specs: Sequence[TableSpec],
    folder: Path,
    hashes: dict[str, str],
) -> tuple[dict[str, Block], list[Finding]]:
    """Return `blocks` with what the tables say of their features, in place of what files said.

    A table has a row for each feature, found by its name or by the code that `codes` give it.
    """
    blocks, findings = dict(blocks), []
    keys = {
        name: [fold(own) for own in (name, codes.get(name, ""), given) if own]
        for block in blocks.values()
        for name, given in zip(
            block.descriptions.index, block.descriptions[GIVEN_NAME], strict=True
        )
    }
    for spec in specs:
        lookup = read_rows(Source(spec, folder, hashes))
        best = key_column(lookup, {key for own in keys.values() for key in own})[0]
        column = lookup.position(spec.id) if spec.id else best
        row_of = {fold(key): row for row, key in reversed(list(enumerate(lookup.text(column))))}
        rows = {name: row_of[key] for name in keys for key in keys[name][::-1] if key in row_of}
        if not rows:
            raise InputError(
                f"No column of {lookup.source} holds the features' names, such as "
                f"{listed(list(keys)[:3])}. Add one, or remove the table from `descriptions`."
            )
        described = describe(lookup)
        for key, block in blocks.items():
            names = [name for name in block.descriptions.index if name in rows]
            added = described.iloc[[rows[name] for name in names]].set_axis(names)
            known = merged(added, block.descriptions).reindex(block.descriptions.index)
            blocks[key] = replace(block, descriptions=known)
        message = (
            f"{lookup.source} describes {len(rows):,} of {counted(len(keys), 'feature')}, found by "
            f"its column {lookup.names[column]!r}."
        )
        findings.append(Finding("features_described", lookup.source, message))
    return blocks, findings
