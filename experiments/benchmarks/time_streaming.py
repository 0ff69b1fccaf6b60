"""`mmray predict` on a million rows: seconds, and the peak memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
from pyarrow import csv, parquet

import mmray
from experiments.benchmarks.harness import grid

ROWS, METABOLITES = 1_000_000, int(os.environ.get("METABOLITES", 100))
_AT_ONCE = 50_000


def run() -> Iterator[str]:
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, cohort = Path(scratch), mmray.simulate(200 + _AT_ONCE, METABOLITES)
        study = {"cohorts": {"simulated": {"table": cohort[:200], "id": "id", "label": "label"}}}
        results = mmray.run(study | {"final": {"model": "ensemble"}}, folder / "run")
        rows = pa.Table.from_pandas(cohort[200:].drop(columns=["id", "label"]).round(3))
        for kind, writer in {"csv": csv.CSVWriter, "parquet": parquet.ParquetWriter}.items():
            _write(writer, table := folder / f"new.{kind}", rows)
            out = folder / f"{kind}_predictions.csv"
            command = [sys.executable, "-m", "mmray", "predict", results.directory, table]
            seconds, peak = _measured([*command, "--out", out, "--cpus", "2"])
            assert csv.read_csv(out).num_rows == ROWS
            cells[kind, "File, MB"] = f"{table.stat().st_size / 1e6:,.0f}"
            cells[kind, "Seconds"], cells[kind, "Peak, MB"] = f"{seconds:.0f}", f"{peak:,.0f}"
    yield grid(f"{ROWS:,} x {METABOLITES}, the default ensemble", cells)


def _write(writer: type, path: Path, rows: pa.Table) -> None:
    schema = rows.schema.insert(0, pa.field("id", pa.string())).remove_metadata()
    with writer(path, schema) as file:
        for first in range(0, ROWS, _AT_ONCE):
            ids = pa.array(f"N{first + row}" for row in range(_AT_ONCE))
            file.write_table(pa.table([ids, *rows.columns], schema=schema))


def _measured(command: list) -> tuple[float, float]:
    """Return the seconds and the peak megabytes, with pages that processes share counted once."""
    start, peak, process = time.perf_counter(), 0, psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_full_info().pss for one in family))
        time.sleep(1)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6
