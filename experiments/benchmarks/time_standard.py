"""The whole default command, beside a script that only fits six tuned models on the same splits."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from experiments.benchmarks.harness import SCRIPT, Comparison, time_command
from mmray.cohorts.simulate import CLINICAL, simulate

METABOLITES = 1_000
TARGETS = {200: 1, 600: 2, 2_000: 4}
"""For each number of rows, how many times as fast as the script the command should be."""
_CLINICAL = [f"c{number}" for number in range(len(CLINICAL))]


def run() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        time_command(_command(_table(60, Path(name)), 0))  # Compiles the kernels.
        for rows, target in TARGETS.items():
            table, repeats = _table(rows, Path(name)), range(3 if rows < 500 else 1)
            plan = subprocess.check_output([*_command(table, 0), "--dry-run"], text=True)
            ours, theirs = [], []
            for repeat in repeats:
                ours.append(time_command(_command(table, repeat)))
                theirs.append(time_command([sys.executable, SCRIPT, table])[0])
            seconds, megabytes = map(statistics.median, zip(*ours, strict=True))
            note = f"peak {megabytes / 1e3:.1f} GB; the dry run: {plan.splitlines()[-1]}"
            job = f"`mmray run`, {rows:,} x {METABOLITES:,}"
            yield Comparison(job, "`plain.py`", seconds, statistics.median(theirs), target, note)


def _table(rows: int, folder: Path) -> Path:
    """Write a simulated cohort with the numeric columns and the names that the script expects."""
    table = simulate(rows, METABOLITES, informative=10, metabolite_effect=0.6)
    table["sex"], table["smoker"] = 1 * (table["sex"] == "Male"), 1 * (table["smoker"] == "Yes")
    table.columns = ["id", "label", *_CLINICAL, *(f"m{number}" for number in range(METABOLITES))]
    table.to_csv(path := folder / f"cohort_{rows}.csv", index=False)
    return path


def _command(table: Path, repeat: int) -> list[str | Path]:
    columns = ["--label", "label", "--clinical", ",".join(_CLINICAL)]
    out = table.with_name(f"{table.stem}_{repeat}")
    return [sys.executable, "-m", "mmray", "run", table, *columns, "--out", out]
