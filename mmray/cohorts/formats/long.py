"""Long tables, with a row for each sample and feature, as Olink and Skyline write them."""

import re
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from mmray.cohorts.columns.roles import row_roles
from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.decoding.values import TEXT
from mmray.cohorts.descriptions import describe
from mmray.cohorts.formats.annotations import NAMES, VALUES
from mmray.cohorts.formats.layouts import find_header, matching, without_controls
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.files import check_size
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, fold_level, unify

_MOST_COLUMNS = 100
_SAMPLES = ("sample(id|name)?|replicatename", "(data|raw)?file(name)?|run")
_FEATURES = (
    "assay(name)?",
    *NAMES,
    "componentname|peptide(sequence)?|protein|features?(id)?|variable|(bio)?marker|olinkid",
)
# What tells apart two features of one name, and two samples of one id.
_FEATURE_PARTS = (
    "panel|moleculelist(name)?|(ion)?mode|polarity|method|isotopelabeltype|(precursor)?adduct",
    "olinkid|featureid|precursor(mz|charge)|fragmention|productmz|mz",
)
_SAMPLE_PARTS = ("visit.*|time(point)?|day|week|replicate|injection|plate(id)?|batch",)


class _Columns(NamedTuple):
    sample: int
    feature: int
    value: int


def recognises(source: Source) -> bool:
    height, width = source.grid.shape
    if source.spec.samples_in or width > _MOST_COLUMNS or height < 5:
        return False
    measured = (source.grid[:100, ALL].numbers % 1 > 0).any(axis=0).sum()
    if measured > 5 and not source.spec.values and find_header(source, "|".join(VALUES)) is None:
        return False
    return _find_columns(source, _rows(source)) is not None


def read(source: Source) -> Table:
    """Return the table pivoted. Columns with one value for each sample stay as its facts."""
    table = _rows(source)
    columns = _find_columns(source, table)
    assert columns
    table = table.rows((table.text(columns.sample) != "") & (table.text(columns.feature) != ""))
    samples, features, names = _keys(table, columns)
    firsts = np.unique(samples, return_index=True)[1], np.unique(features, return_index=True)[1]
    check_size(table.source, *map(len, firsts))
    rows = np.full(tuple(map(len, firsts)), -1)
    rows[samples, features] = np.arange(len(table))

    others = [at for at in range(len(table.headers)) if at not in columns[1:]]
    facts = {}
    for at in others:
        own, constant = _first_filled(table, at, samples)
        # A sample's panels may be on several plates. The first then stands for them.
        if constant or matching([table.headers[at]], "plate(id)?|batch"):
            facts[at] = table.grid.picked(own[:, None], at)
        elif fold(table.headers[at]) in source.wanted:
            raise InputError(
                f"{table.headers[at]!r} of {table.source} differs between the rows of one "
                f"{table.headers[columns.sample]!r}. Give each sample one value, or its own id."
            )
    described = describe(table.rows(firsts[1]).columns([at for at in others if at not in facts]))
    sample, feature, value = (table.headers[at] for at in columns)
    message = (
        f"{table.source} has a row for each {sample!r} and {feature!r}. Its {value!r} was laid out "
        f"as {counted(len(rows), 'sample')} by {counted(len(names), 'feature')}."
    )
    wide = Table(
        table.source,
        [*(table.headers[at] for at in facts), *names],
        Grid.joined([*facts.values(), table.grid.picked(rows, columns.value)], axis=1),
        facts=len(facts),
        id=sample,
        findings=[Finding("pivoted", table.source, message)],
        descriptions=described.set_axis(described.index + len(facts)),
        logged=True if fold(value).endswith("npx") else None,
    )
    if matching(table.headers, "npx|olinkid"):
        return without_controls(wide)
    # The same subject at several visits is several samples, which are named after their contents.
    ids = wide.text(wide.position(sample))
    ids = ids[row_roles(ids) == ""]
    return wide if len(set(ids)) == len(ids) else replace(wide, id=None)


def _rows(source: Source) -> Table:
    unhinted = copy(source)  # A wanted feature's name is in a row, and tells no header.
    unhinted.wanted = set()
    return read_rows(unhinted)


def _find_columns(source: Source, whole: Table) -> _Columns | None:
    """Return the columns of a long table. Unless all three are named as such, it must be full."""
    spec, table = source.spec, whole.rows(slice(0, 100_000))
    numbers = table.grid[:2000, ALL].numbers
    counts = np.count_nonzero(np.diff(np.sort(numbers, axis=0), axis=0) > 0, axis=0) + 1
    varied = np.flatnonzero(counts > max(2, len(numbers) / 5)).tolist()
    fractional = [at for at in varied if (numbers[:, at] % 1 > 0).any()]

    @cache
    def text(column: int) -> Array:
        return table.text(column)

    @cache
    def levels(column: int) -> set[str]:
        return set(text(column)) - {""}

    def given(name: str | None) -> list[int]:
        return [] if (column := table.find(name)) is None else [column]

    values = given(spec.values) or [at for at in matching(table.headers, *VALUES) if at in varied]
    features = given(spec.names_column) or matching(table.headers, *_FEATURES)
    samples = given(spec.id) or matching(table.headers, *_SAMPLES)
    samples = samples or table.with_role("sample id", "subject", "id")
    samples = samples or matching(table.headers, "replicate")  # Skyline's word for a sample
    named = bool(values and features and samples)
    if not named and len(fractional) == 1:
        worded = np.flatnonzero((table.grid[:50, ALL].kinds == TEXT).mean(axis=0) > 0.8).tolist()
        spare = [at for at in worded if at not in table.roles and at not in samples]
        # Unlike visits, features differ by more than their digits.
        stems = {at: {re.sub(r"\d", "", own) for own in levels(at)} for at in spare}
        features = features or [at for at in spare if len(stems[at]) > 3]
        samples = samples or sorted({0, *worded}, key=lambda at: -len(levels(at)))
        values = values or fractional
    for feature, sample in product(features if values else (), samples):
        height, width = len(levels(sample)), len(levels(feature))
        wide = len(fractional) > max(width, 10) and not spec.format
        if sample in (feature, values[0]) or width < 2 or wide:
            continue
        rows = (text(sample) != "") & (text(feature) != "")
        pairs = len(set(zip(text(sample)[rows], text(feature)[rows], strict=True)))
        full = pairs == rows.sum() >= 0.8 * height * width
        if pairs >= 1.5 * height and (full or (named and 10 * pairs > height * width)):
            value = table.position(spec.values) if spec.values else values[0]
            return _Columns(sample, feature, value)
    return None


def _keys(table: Table, columns: _Columns) -> tuple[Array, Array, list[str]]:
    """Return each row's sample and feature as numbers, and the features' names.

    Where one sample has different values for one name, further columns tell them apart.
    """
    keys = {"sample": table.text(columns.sample), "feature": table.text(columns.feature)}
    values = np.nan_to_num(table.grid[ALL, [columns.value]].numbers[:, 0], nan=np.inf)

    def clashes(keys: dict[str, Array]) -> Array:
        samples, features = (pd.factorize(own)[0] for own in keys.values())
        pairs = pd.factorize(samples * (features.max(initial=0) + 1) + features)[0]
        return np.asarray(values != values[np.unique(pairs, return_index=True)[1]][pairs])

    if (controls := row_roles(keys["sample"]) != "").any():  # Each `QC` is a run of its own.
        own = pd.DataFrame(keys)[controls]
        keys["sample"][controls] += " " + own.groupby(list(keys)).cumcount().to_numpy(str)
    clashing = clashes(keys)
    for kind in keys:  # `Urea` is `urea`, unless a sample has both.
        codes, spellings = pd.factorize(keys[kind])
        if len(set(map(fold_level, spellings))) < len(spellings):
            unified = keys | {kind: np.array(unify(spellings[codes].tolist()), object)}
            keys = unified if clashes(unified).sum() == clashing.sum() else keys
    for kind, patterns in (("feature", _FEATURE_PARTS), ("sample", _SAMPLE_PARTS)):
        for at in (at for at in matching(table.headers, *patterns) if at not in columns):
            if clashing.any():
                own, parts = keys[kind].copy(), table.text(at)
                rows = pd.Series(own).isin(set(own[clashing])).to_numpy()
                if kind == "feature":
                    counts = pd.Series(parts).groupby(own).transform("nunique").to_numpy()
                    rows = rows & (counts > 1)
                own[rows] += " " + parts[rows]
                if (left := clashes(keys | {kind: own})).sum() < clashing.sum():
                    keys[kind], clashing = own, left
    for row in np.flatnonzero(clashing)[:1]:
        same = (keys["sample"] == keys["sample"][row]) & (keys["feature"] == keys["feature"][row])
        places = [table.grid.place(at, columns.value) for at in (int(np.argmax(same)), row)]
        raise InputError(
            f"{keys['sample'][row]!r} has two values of {keys['feature'][row]!r}: in {places[0]} "
            f"and in {places[1]}. Keep one, or give each sample and feature its own name."
        )
    features, names = pd.factorize(keys["feature"])
    return pd.factorize(keys["sample"])[0], features, names.tolist()


def _first_filled(table: Table, column: int, samples: Array) -> tuple[Array, bool]:
    """Return each sample's first filled row in a column (or -1), and whether the rest agree."""
    grid = table.grid[ALL, [column]]
    filled = np.flatnonzero(grid.filled[:, 0])
    firsts = np.full(samples.max(initial=-1) + 1, -1)
    firsts[samples[filled[::-1]]] = filled[::-1]
    for rows in (filled[:5000], filled):  # Most columns that differ do so early.
        codes, words = grid[: rows.max(initial=-1) + 1, ALL].coded()
        levels = pd.factorize(np.array(list(map(fold_level, words)), object))[0][codes[:, 0]]
        if (levels[rows] != levels[firsts[samples[rows]]]).any():
            return firsts, False
    return firsts, True
