"""Loading of a cohort from its part of the study file."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Block, Cohort
from mmray.cohorts.columns.design import ignored, lay_out
from mmray.cohorts.columns.features import Features, spanned
from mmray.cohorts.columns.guesses import likely_labels
from mmray.cohorts.columns.outcome import read_outcome
from mmray.cohorts.columns.types import annotations_of
from mmray.cohorts.decoding.file import forget_files
from mmray.cohorts.formats.naming import with_descriptions
from mmray.cohorts.quality.controls import check_controls, put_to_use
from mmray.cohorts.samples.joining import check_names, join, rows_of, set_aside_rows
from mmray.cohorts.samples.rows import Samples, read_tables
from mmray.cohorts.samples.splits import read_splits
from mmray.cohorts.samples.stacking import ORIGIN
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import listed
from mmray.study.cohort import CohortSpec, TableSpec

MAX_ANNOTATIONS = 200


def load_cohort(name: str, spec: CohortSpec, folder: Path) -> Cohort:
    """Read, join and check a cohort's tables. Relative paths start from `folder`."""
    hashes: dict[str, str] = {}
    try:
        main, label = _read_main(spec, Path(folder), hashes)
        tables, owners = _read_blocks(main, spec, Path(folder), hashes)
    finally:
        forget_files()
    check_names(tables, spec)
    set_aside, left_out = set_aside_rows(tables)
    rows = main.used[np.argsort(main.ids[main.used])]
    all_rows = [rows, *(rows_of(other, main)[rows] for other in tables[1:])]
    aligned = [owner.table.rows(own) for owner, own in zip(tables, all_rows, strict=True)]
    samples, spec, assumed = lay_out(aligned, main.ids[rows], main.table.names[label], spec)
    if spec.outcome:
        samples = samples.assign(**read_outcome(aligned[0], main.ids[rows], spec.outcome)[0])
    findings = [*(found for table in tables for found in table.findings), *assumed, *left_out]

    blocks, annotations = {}, []
    for owner, own_rows, table in zip(tables, all_rows, aligned, strict=True):
        mine = [block for block in owners if owners[block] is owner]
        reserved = _reserved(owner, main.table.names[label], spec.time_column)
        spare = set(range(len(table.headers))) - set(reserved)
        for block, candidates in _shared_out(owner, mine, spec, reserved).items():
            own = spec.blocks[block]
            reader = Features(block, own, table, samples["label"].to_numpy(), len(owner.table))
            columns, features = reader.read(candidates, samples.index)
            spare -= set(columns.tolist())
            if own.kind == "metabolomics":
                features = put_to_use(reader, features, columns, owner, own_rows, main, spec)
            described = table.described(columns).assign(**reader.levels).reindex(features.columns)
            described = described.dropna(axis=1, how="all")
            blocks[block] = Block(
                own.kind, features, reader.logged, reader.zeros_are_gaps, described
            )
            findings += reader.findings
        annotations.append(
            annotations_of(table, np.array(sorted(spare)[:MAX_ANNOTATIONS], int), samples.index)
        )
    check_controls(findings, spec)

    if spec.descriptions:
        codes = {own.names[at]: code for own in aligned for code, at in own.aliases.items()}
        blocks, notes = with_descriptions(blocks, codes, spec.descriptions, Path(folder), hashes)
        findings += notes
    splits = None
    if spec.splits_file is not None:
        ids = main.ids.tolist()
        splits, notes = read_splits(spec.splits_file, Path(folder), hashes, samples, ids)
        findings += notes
    described = pd.concat(annotations, axis=1)
    return Cohort(
        name,
        samples,
        _with_distinct_names(dict(sorted(blocks.items())), findings),
        described.loc[:, ~described.columns.duplicated()],
        set_aside,
        splits,
        findings,
        dict(sorted(hashes.items())),
    )


def _read_main(spec: CohortSpec, folder: Path, hashes: dict[str, str]) -> tuple[Samples, int]:
    label_name = spec.label_column
    own_ids = any(table.id for table in spec.table)
    wanted = [name for name in (label_name, spec.time_column, None if own_ids else spec.id) if name]
    table = read_tables(spec.table, folder, hashes, wanted)
    if (label := table.find(label_name or table.label)) is None:
        likely = listed(table.names[column] for column in likely_labels(table))
        raise InputError(
            f"Name the column of {table.source} that holds the classes as `label`. "
            + (f"It could be {likely}." if likely else "No column looks like one.")
        )
    main = Samples(table)
    main.sort_out(spec, label)
    main.identify(spec, spec.table, table.find(table.id if own_ids else spec.id or table.id), label)
    if main.id_column == label:
        raise InputError(f"{table.names[label]!r} cannot be both the `id` and the `label`.")
    return main, label


def _read_blocks(
    main: Samples, spec: CohortSpec, folder: Path, hashes: dict[str, str]
) -> tuple[list[Samples], dict[str, Samples]]:
    """Return the distinct tables, the cohort's first, and the one that each block is in."""

    def key(tables: list[TableSpec]) -> str:
        paths = [own.path if isinstance(own.path, Path) else id(own.path) for own in tables]
        return repr([paths, [own.model_dump(exclude={"path"}) for own in tables]])

    read, owners = {key(spec.table): main}, {}
    for name, block in sorted(spec.blocks.items()):
        tables = block.table or spec.table
        if key(tables) not in read:
            read[key(tables)] = join(main, tables, spec, folder, hashes)
        owners[name] = read[key(tables)]
    return list(read.values()), owners


def _reserved(owner: Samples, label: str, time: str | None) -> dict[int, str]:
    """Return the id, label and time columns, which can never be features."""
    found = {
        "id": owner.id_column,
        "label": owner.table.find(label),
        "time": owner.table.find(time),
    }
    return {column: key for key, column in found.items() if column is not None}


def _shared_out(
    owner: Samples, blocks: list[str], spec: CohortSpec, reserved: dict[int, str]
) -> dict[str, list[int]]:
    """Return the columns that each block of one table may use."""
    table = owner.table
    laid_out = (spec.group, spec.batch, spec.order, spec.quality.column, ORIGIN)
    unused = ignored(table, spec)
    unwanted = {*reserved, *unused, *map(table.find, laid_out)}
    claims = {column: f"the {key}" for column, key in reserved.items()}
    shares: dict[str, list[int]] = {}
    for block in blocks:
        spans = spec.blocks[block].columns
        named = set(spanned(table, [span for span in spans if span.last is None])) - unused
        shares[block] = [at for at in spanned(table, spans) if at in named or at not in unwanted]
        for column in shares[block]:
            if claims.setdefault(column, f"in the block {block!r}") != f"in the block {block!r}":
                raise InputError(
                    f"{table.names[column]!r} is {claims[column]}, so it cannot also be in the "
                    f"block {block!r}. Take it out of the block's `columns`."
                )
    rest = [block for block in blocks if not spec.blocks[block].columns]
    if len(rest) > 1:
        raise InputError(f"Only one of the blocks {listed(rest)} can do without `columns`.")
    for block in rest:
        first = table.facts if spec.blocks[block].kind == "metabolomics" else 0
        unwanted.update(claims)
        shares[block] = [at for at in range(first, len(table.headers)) if at not in unwanted]
    return shares


def _with_distinct_names(blocks: dict[str, Block], findings: list[Finding]) -> dict[str, Block]:
    if len(blocks) < 2:
        return blocks
    counts = Counter(name for block in blocks.values() for name in block.features.columns.tolist())
    if not (shared := sorted(name for name, count in counts.items() if count > 1)):
        return blocks
    message = f"These are in several blocks, whose names were added to theirs: {listed(shared)}."
    findings.append(Finding("feature_renamed", ", ".join(shared[:12]), message))
    renamed = {}
    for key, block in blocks.items():
        names = block.features.columns.tolist()
        names = pd.Index([f"{own} ({key})" if counts[own] > 1 else own for own in names], dtype=str)
        features = block.features.set_axis(names, axis=1)
        described = block.descriptions.set_axis(names)
        renamed[key] = replace(block, features=features, descriptions=described)
    return renamed
