"""Saving a run's tables in its folder, and reading them back."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from pyarrow import feather

from mmray.common.errors import InputError
from mmray.store.claim import MARKER, check_format
from mmray.store.migrations import update_study
from mmray.store.saved_run import SavedRun
from mmray.store.spreadsheet import write_csv
from mmray.store.writing import writing_to

CELLS = "store/cells"
_RUN, _STAGED, _MOVING = "store/run", "store/staged", "earlier/moving"
_OF_ONE_RUN = ("figures", "final", "report.html", "tables.xlsx", "resolved.yaml", _RUN)
_TABLE_START = '\ufeff"cohort","task"'.encode()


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
        with writing_to(directory):
            listed = {"tables": list(tables), "cohorts": list(values)}
            _write(staged, tables, values, record | listed)
            _move_in(staged, directory)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def refuse_inputs_inside(directory: Path, inputs: Iterable[tuple[str, str]]) -> None:
    """Refuse an input, given by its name and SHA-256, that a run would replace or set aside."""
    for (name, digest), folder in product(inputs, ("tables", "figures", "final", "store", "")):
        file = directory / folder / Path(name).name
        ours = folder or file.name in _OF_ONE_RUN
        if ours and file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == digest:
            raise InputError(
                f"The input {file} lies where mmray keeps its results, which a run replaces. Move "
                "it elsewhere, or name another folder for the results."
            )


def read_run(directory: Path) -> SavedRun:
    """Return the last finished run in a folder."""
    check_format(directory)
    run = directory / _RUN
    if not (file := run / "run.json").exists():
        raise InputError(
            f"The run in {directory} has not finished, or {run} was deleted. Run the study again "
            "to resume it."
        )
    tables, values = {}, {}
    try:
        record = json.loads(file.read_bytes())
        for name in record["tables"]:
            tables[name] = pq.ParquetFile(file := run / f"{name}.parquet").read().to_pandas()
        for number, cohort in enumerate(record["cohorts"]):
            values[cohort] = pd.read_feather(file := run / f"cohort_{number}.arrow")
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{file} is damaged or missing. Run the study again into the same folder, which "
            "rebuilds it from the stored cells."
        ) from None
    update_study(record["study"], record["versions"])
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


def _move_in(staged: Path, directory: Path) -> None:
    # Results whose record is gone cannot be shown to be the same, so they are kept too.
    differs = _record_text(directory) != _record_text(staged)
    outputs = _outputs(directory, staged)
    if (differs and outputs) or (directory / _MOVING).exists():
        _set_aside(directory, outputs)
    if not (directory / _RUN).exists():
        (staged / _RUN).replace(directory / _RUN)
    (directory / "tables").mkdir(exist_ok=True)
    for file in [path for path in staged.rglob("*") if path.is_file()]:
        file.replace(directory / file.relative_to(staged))


def _record_text(directory: Path) -> bytes:
    file = directory / _RUN / "run.json"
    return file.read_bytes() if file.exists() else b""


def _outputs(directory: Path, staged: Path) -> list[Path]:
    """Return what the last run wrote, and what the staged one would write over. A user's other
    files in `tables/` stay where they are."""

    def is_output(table: Path) -> bool:
        twins = directory / _RUN / f"{table.stem}.parquet", staged / "tables" / table.name
        with table.open("rb") as file:
            return file.read(len(_TABLE_START)) == _TABLE_START or any(map(Path.exists, twins))

    others = [directory / name for name in _OF_ONE_RUN]
    return [*filter(is_output, directory.glob("tables/*.csv")), *filter(Path.exists, others)]


def _set_aside(directory: Path, outputs: list[Path]) -> None:
    earlier = directory / _MOVING  # It gets its number once it is whole.
    (earlier / "store").mkdir(parents=True, exist_ok=True)
    shutil.copy(directory / MARKER, earlier)
    (earlier / "tables").mkdir(exist_ok=True)
    for path in outputs:
        path.replace(earlier / path.relative_to(directory))
    taken = [int(path.name) for path in directory.glob("earlier/*") if path.name.isdecimal()]
    earlier.replace(earlier.with_name(str(max(taken, default=0) + 1)))
