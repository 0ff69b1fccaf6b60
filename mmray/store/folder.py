"""Saving a run's tables in its folder, and reading them back."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from pyarrow import feather

from mmray.common.errors import InputError
from mmray.store.claim import MARKER, check_format
from mmray.store.migrations import current_path
from mmray.store.saved_run import SavedRun
from mmray.store.spreadsheet import write_csv

CELLS = "store/cells"
_RUN, _STAGED, _MOVING = "store/run", "store/staged", "earlier/moving"
_OF_ONE_RUN = ("tables", "figures", "final", "report.html", "tables.xlsx", "resolved.yaml", _RUN)


def save_run(
    directory: Path,
    tables: Mapping[str, pd.DataFrame],
    values: Mapping[str, pd.DataFrame],
    record: dict[str, Any],
) -> None:
    """`record` is the provenance, with the `series` keys. A run that differs from the one in the
    folder first moves that one to `earlier/`. Cut short at any point, this can be called again."""
    staged = directory / _STAGED
    shutil.rmtree(staged, ignore_errors=True)
    try:
        _write(staged, tables, values, record | {"tables": list(tables), "cohorts": list(values)})
        differs = (directory / _RUN).exists() and _record_text(directory) != _record_text(staged)
        if differs or (directory / _MOVING).exists():
            _set_aside(directory)
        if not (directory / _RUN).exists():
            (staged / _RUN).replace(directory / _RUN)
        (directory / "tables").mkdir(exist_ok=True)
        for file in [path for path in staged.rglob("*") if path.is_file()]:
            file.replace(directory / file.relative_to(staged))
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def read_run(directory: Path) -> SavedRun:
    """Return the last finished run in a folder."""
    check_format(directory)
    run = directory / _RUN
    if not (run / "run.json").exists():
        raise InputError(f"The run in {directory} has not finished. Run it again to resume it.")
    record = json.loads(_record_text(directory))
    tables = {n: pq.ParquetFile(run / f"{n}.parquet").read().to_pandas() for n in record["tables"]}
    values = {
        c: pd.read_feather(run / f"cohort_{i}.arrow") for i, c in enumerate(record["cohorts"])
    }
    for recipe in record["study"]["recipes"].values():
        recipe["estimator"] = current_path(recipe["estimator"])
    described = (record[key] for key in ("study", "versions", "inputs"))
    return SavedRun(directory, tables, *described, values.__getitem__)  # type: ignore[call-arg]


def _write(
    folder: Path,
    tables: Mapping[str, pd.DataFrame],
    values: Mapping[str, pd.DataFrame],
    record: dict[str, Any],
) -> None:
    run = folder / _RUN
    run.mkdir(parents=True)
    (folder / "tables").mkdir()
    for name, frame in tables.items():
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pq.write_table(table, run / f"{name}.parquet")
        write_csv(table, folder / "tables" / f"{name}.csv")
    for number, frame in enumerate(values.values()):
        feather.write_feather(_arrow(frame), run / f"cohort_{number}.arrow", "uncompressed")
    (run / "run.json").write_text(json.dumps(record))
    shown = {key: record[key] for key in ("study", "versions", "inputs")}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(shown, Dumper=dumper, sort_keys=False, allow_unicode=True)
    (folder / "resolved.yaml").write_text(text, "utf-8")


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """`Table.from_pandas` would take seconds to describe each of thousands of plain numbers."""
    like_index = frame.columns.isin([frame.index.name, "__index_level_0__"])
    plain = (frame.dtypes == "float64").to_numpy() & ~like_index
    others = pa.Table.from_pandas(frame.loc[:, ~plain], preserve_index=True)
    numbers = frame.loc[:, plain]
    by_column = pa.array(numbers.to_numpy(float).ravel("F"), from_pandas=True)
    columns = dict(zip(others.column_names, others.columns, strict=True))
    for at, name in enumerate(numbers.columns.tolist()):
        columns[name] = by_column.slice(at * len(frame), len(frame))
    ordered = dict.fromkeys(frame.columns.tolist()) | columns
    return pa.table(ordered, metadata=others.schema.metadata)


def _record_text(directory: Path) -> bytes:
    return (directory / _RUN / "run.json").read_bytes()


def _set_aside(directory: Path) -> None:
    earlier = directory / _MOVING  # It gets its number once it is whole.
    (earlier / "store").mkdir(parents=True, exist_ok=True)
    shutil.copy(directory / MARKER, earlier)
    for name in _OF_ONE_RUN:
        if (directory / name).exists():
            (directory / name).replace(earlier / name)
    taken = [int(path.name) for path in directory.glob("earlier/*") if path.name.isdecimal()]
    earlier.replace(earlier.with_name(str(max(taken, default=0) + 1)))
