"""The output folder: claiming it, saving a run's tables in it, and reading them back."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from filelock import FileLock, Timeout

from mmray.errors import InputError
from mmray.results.results import Results
from mmray.results.spreadsheet import write_csv

FORMAT = 1
MARKER = "mmray.json"
CELLS = "store/cells"
_RUN = "store/run"
_OF_ONE_RUN = ("tables", "figures", "model", "report.html", "tables.xlsx", "resolved.yaml", _RUN)


@contextmanager
def claimed(directory: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or mmray's, against every other run."""
    try:
        if (directory / MARKER).exists():
            check_format(directory)
        elif directory.exists() and any(not f.name.startswith(".") for f in directory.iterdir()):
            raise InputError(
                f"{directory} holds files that are not mmray's results. Name a new or empty folder."
            )
        else:
            directory.mkdir(parents=True, exist_ok=True)
            (directory / ".marker").write_text(json.dumps({"format": FORMAT}))
            (directory / ".marker").replace(directory / MARKER)
        lock = folder_lock(directory).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {directory}. Wait, or use another.") from None
    except OSError as error:
        raise InputError(f"Cannot write results to {directory}: {error.strerror}.") from None
    with lock:
        yield


def folder_lock(directory: Path) -> FileLock:
    return FileLock(directory / ".lock")


def check_format(directory: Path) -> None:
    try:
        found = json.loads((directory / MARKER).read_bytes())["format"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{directory} is not a folder of mmray's results.") from None
    if found != FORMAT:
        raise InputError(
            f"{directory} has format {found}, and this mmray reads format {FORMAT}. Upgrade mmray."
        )


def save_run(
    directory: Path,
    tables: Mapping[str, pd.DataFrame],
    values: Mapping[str, pd.DataFrame],
    record: dict[str, Any],
) -> None:
    """`record` is the provenance, with the `series` keys. A run that differs from the one in the
    folder first moves that one to `earlier/`."""
    staged = directory / "store" / "staged"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    arrow = {name: pa.Table.from_pandas(t, preserve_index=False) for name, t in tables.items()}
    for name, table in arrow.items():
        pq.write_table(table, staged / f"{name}.parquet")
    for number, frame in enumerate(values.values()):
        frame.to_feather(staged / f"cohort_{number}.arrow")
    record = record | {"tables": list(tables), "cohorts": list(values)}
    (staged / "run.json").write_text(json.dumps(record))
    if (directory / _RUN / "run.json").exists() and _record(directory) != record:
        _set_aside(directory)
    shutil.rmtree(directory / _RUN, ignore_errors=True)
    staged.replace(directory / _RUN)
    (directory / "tables").mkdir(exist_ok=True)
    for name, table in arrow.items():
        write_csv(table, directory / "tables" / f"{name}.csv")
    shown = {key: record[key] for key in ("study", "versions", "inputs")}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(shown, Dumper=dumper, sort_keys=False, allow_unicode=True)
    (directory / "resolved.yaml").write_text(text, "utf-8")


def load(directory: str | Path) -> Results:
    """The results of the last finished run in a folder."""
    directory = Path(directory)
    check_format(directory)
    run = directory / _RUN
    if not (run / "run.json").exists():
        raise InputError(f"The run in {directory} has not finished. Run it again to resume it.")
    record = _record(directory)
    tables = {n: pq.ParquetFile(run / f"{n}.parquet").read().to_pandas() for n in record["tables"]}
    values = {
        c: pd.read_feather(run / f"cohort_{i}.arrow") for i, c in enumerate(record["cohorts"])
    }
    described = (record[key] for key in ("study", "versions", "inputs"))
    return Results(directory, tables, *described, values.__getitem__)  # type: ignore[call-arg]


def _record(directory: Path) -> dict[str, Any]:
    return json.loads((directory / _RUN / "run.json").read_bytes())


def _set_aside(directory: Path) -> None:
    taken = [int(path.name) for path in directory.glob("earlier/*") if path.name.isdigit()]
    earlier = directory / "earlier" / str(max(taken, default=0) + 1)
    (earlier / "store").mkdir(parents=True)
    shutil.copy(directory / MARKER, earlier)
    for name in _OF_ONE_RUN:
        if (directory / name).exists():
            (directory / name).replace(earlier / name)
