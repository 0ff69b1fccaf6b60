"""What every benchmark shares. A benchmark module has `run() -> Iterator[Comparison]`."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

SHARED = Path(os.environ.get("MMRAY_DATA", Path(__file__).parents[3] / "shared"))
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


def time_command(command: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds and peak megabytes of a command with all its processes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while True:
        try:
            status = process.wait(timeout=1)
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
