"""Splits that come with a study."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.samples.ids import partners
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold, listed, unify
from mmray.study.cohort import TableSpec

_LISTS = {"train": "TrainList", "test": "TestList"}


def read_splits(
    path: Path | pd.DataFrame,
    folder: Path,
    hashes: dict[str, str],
    samples: pd.DataFrame,
    ids_in_file: list[str],
) -> tuple[pd.DataFrame, list[Finding]]:
    """Return the columns `split`, `id` and `role`, for the samples that are used.

    The file has those columns, or is either of a `TrainList` and `TestList` pair.
    """
    source = Source(TableSpec(path=path), folder, hashes, ["split", "id", "role"])
    paired = next((word for word in _LISTS.values() if word in source.name), None)
    if paired:
        splits = _read_lists(source, paired)
    else:
        table = read_rows(source)
        splits = pd.DataFrame(
            {key: table.text(table.position(key)) for key in ("split", "id", "role")}
        )
    splits["split"], splits["role"] = unify(splits["split"].tolist()), splits["role"].map(fold)
    if odd := sorted(set(splits["role"]) - set(_LISTS)):
        raise InputError(f"{source.name} has the role {listed(odd)}. Use `train` or `test`.")

    findings = []
    typed = splits["id"].unique().tolist()
    rows = partners(typed, ids_in_file)
    numbered = all(name.isdecimal() and 0 < int(name) <= len(ids_in_file) for name in typed)
    if paired and numbered and (rows < 0).any():
        rows = np.array(typed, int) - 1
        message = f"The numbers in {source.name} are not ids, and were read as rows of the table."
        findings.append(Finding("splits_by_row", source.name, message))
    if unknown := [name for name, row in zip(typed, rows, strict=True) if row < 0]:
        raise InputError(f"{source.name} has ids that the table lacks: {listed(unknown)}.")
    splits["id"] = splits["id"].map(
        {n: ids_in_file[row] for n, row in zip(typed, rows, strict=True)}
    )
    splits = splits[splits["id"].isin(samples.index)].drop_duplicates()
    _check(splits, source.name)
    if unused := sorted(set(samples.index) - set(splits["id"])):
        message = f"These samples are in no split of {source.name}: {listed(unused)}."
        findings.append(Finding("samples_in_no_split", source.name, message))
    return splits.astype(str).sort_values(["split", "id"], ignore_index=True), findings


def _read_lists(source: Source, word: str) -> pd.DataFrame:
    """Read lines such as `Resample01 : 4, 7, 15`."""
    entries = []
    for role, own in _LISTS.items():
        file = source.beside(source.name.replace(word, own))
        for number, line in enumerate(file.text.splitlines(), 1):
            name, colon, members = line.replace('"', "").partition(":")
            if line.strip(" \t,;") and not colon:
                raise InputError(f"{file.name}, line {number} is not like `Resample01 : 4, 7, 15`.")
            ids = filter(None, map(str.strip, re.split("[,;\t]", members)))
            entries += [(name.strip(), member, role) for member in ids]
    return pd.DataFrame(entries, columns=["split", "id", "role"])


def _check(splits: pd.DataFrame, source: str) -> None:
    if splits.empty:
        raise InputError(f"{source} has no split of this cohort's samples.")
    for name, roles in splits.groupby("split")["role"].unique().items():
        if len(roles) < 2:
            raise InputError(f"Split {name!r} of {source} has only {roles[0]} rows. It needs both.")
    sides = splits.groupby(["split", "id"])["role"].nunique()
    for name, member in sides.index[sides > 1][:1]:
        raise InputError(
            f"Split {name!r} of {source} has the sample {member!r} in both train and test, "
            "which would inflate the scores. Put it on one side."
        )
