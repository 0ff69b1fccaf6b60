"""What every benchmark shares. A benchmark module has a `run` that yields comparisons, or
whole tables as text."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

SHARED = Path(os.environ.get("MMRAY_DATA", Path(__file__).parents[3] / "shared"))
SCRIPT = SHARED / "tools" / "plain.py"
"""The six tuned scikit-learn and XGBoost models that the default run is measured against."""
SHAPES = {
    "small": (80, 30),
    "tall": (1_000, 200),
    "wide": (100, 5_000),
    "taller": (10_000, 200),
    "wider": (100, 50_000),
}


@dataclass(frozen=True)
class Comparison:
    """One job, timed for mmray and for a peer in the same run."""

    job: str
    peer: str
    seconds: float
    peer_seconds: float
    target: float
    note: str = ""

    def __str__(self) -> str:
        ratio = self.peer_seconds / self.seconds
        mark = "" if ratio >= self.target else " (short)"
        return (
            f"| {self.job} | {self.peer} | {self.seconds:.3g} | {self.peer_seconds:.3g} "
            f"| {ratio:.1f}{mark} | {self.target:g} | {self.note} |"
        )


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    """Seconds of the fastest of a few calls, which leaves compiling out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def steady_time(job: Callable[[], object]) -> float:
    """`best_time`, with as many calls as a quarter of a second allows."""
    first = best_time(job, 1)
    return min(first, best_time(job, min(int(0.25 / first), 200))) if first < 0.25 else first


@contextmanager
def peak_megabytes(peaks: list[float]) -> Iterator[None]:
    """Append how far this process's memory rose. Linux only."""

    def highest() -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3

    Path("/proc/self/clear_refs").write_text("5")
    before = highest()
    yield
    peaks.append(highest() - before)


def grid(corner: str, cells: Mapping[tuple[str, str], str]) -> str:
    """A Markdown table of cells that are keyed by row and column."""
    rows, columns = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(cells.get((row, column), "") for column in columns)] for row in rows]
    return "".join(f"\n| {' | '.join(line)} |" for line in lines) + "\n"


def time_command(command: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds and peak megabytes of a command with all its processes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while True:
        try:
            status = process.wait(timeout=0.5)
            break
        except psutil.TimeoutExpired:
            peak = max(peak, _resident_bytes(process))
    if status:
        raise subprocess.CalledProcessError(status, list(command))
    return time.perf_counter() - start, peak / 1e6


def _resident_bytes(process: psutil.Process) -> int:
    total = 0
    for member in [process, *process.children(recursive=True)]:
        try:
            total += member.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total
