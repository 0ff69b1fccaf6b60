"""Predictions for a long table, one part at a time."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from mmray.cohorts.decoding.file import resolved
from mmray.cohorts.new_samples.parts import Part, is_long, parts, parts_needed
from mmray.cohorts.new_samples.read import NewSamples
from mmray.common.errors import InputError
from mmray.common.files import is_address
from mmray.common.findings import Finding
from mmray.study.cohort import TableSpec

if TYPE_CHECKING:
    from mmray.final.model import FinalModel

_ROW = r"\brow (\d+)"
"""A row in a message, and its id in a table without ids."""


class Predicted(NamedTuple):
    """The predictions for a part of so many `rows`, or why it cannot be read."""

    rows: int
    table: pd.DataFrame | InputError


def cut_up(model: "FinalModel", tables: tuple[object, ...], always: bool = False) -> Path | None:
    """Return the path of the one table, if it is long and has a header and a sample in each row.
    With `always` it may be short, and any other table is refused."""
    path = resolved(Path(tables[0])) if tables and isinstance(tables[0], str | Path) else None
    if path and len(tables) == 1 and (is_address(path) or path.exists()):
        try:
            if parts_needed(path) if always else is_long(path):
                _read(model, next(parts(path), Part(path.name, b"", 0)))
                return path
        except InputError:
            if always:
                raise
    if always:
        raise InputError("A cluster predicts one table of text or Parquet, with a sample per row.")
    return None


def predicted(model: "FinalModel", part: Part, explain: int = 0) -> Predicted:
    """Return a part's predictions. It is checked as a batch of its own."""
    try:
        samples = _read(model, part)
        return Predicted(part.rows, model.scored(samples, model.check(samples), explain))
    except InputError as error:
        return Predicted(part.rows, error)


def as_one_table(results: Iterable[Predicted]) -> Iterator[pd.DataFrame]:
    """Yield the parts' tables as pieces of one: rows are counted on, and each kind of finding is
    given once. The last piece also says if ids repeat between parts."""
    told: set[tuple[str, str]] = set()
    before, hashes, held = 0, [], None
    for rows, table in results:
        if isinstance(table, InputError):
            raise InputError(_counted_on(str(table), before))
        if table["id"].str.fullmatch(_ROW).all():
            table["id"] = [_counted_on(name, before) for name in table["id"]]
        findings = {(one.code, one.subject): one for one in table.attrs["findings"]}
        table.attrs["findings"] = [one for key, one in findings.items() if key not in told]
        told.update(findings)
        hashes.append(pd.util.hash_array(table["id"].to_numpy(object), categorize=False))
        before += rows
        if held is not None:
            yield held
        held = table
    if held is None:
        raise InputError("The table has no rows to predict.")
    if repeats := int(np.sum(np.diff(np.sort(np.concatenate(hashes))) == 0)):
        message = f"Rows that repeat an earlier row's id: {repeats:,}. Each was predicted."
        held.attrs["findings"].append(Finding("repeated_ids", "id", message, "warning"))
    yield held


def concatenated(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    tables = list(pieces)
    findings = [finding for table in tables for finding in table.attrs.pop("findings")]
    whole = pd.concat(tables, ignore_index=True)
    whole.attrs["findings"] = findings
    return whole


def _counted_on(text: str, before: int) -> str:
    return re.sub(_ROW, lambda found: f"row {int(found[1]) + before}", text)


def _read(model: "FinalModel", part: Part) -> NewSamples:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / part.name).write_bytes(part.content)
        return model.read(TableSpec(path=path, format="plain", header=1, samples_in="rows"))
