"""A run's progress and its figures so far, left in its folder for `mmray status`."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import groupby
from math import isnan
from pathlib import Path

from mmray.common.errors import RunError
from mmray.store.claim import check_format, is_claimed, write_json

_FILE, _SO_FAR = "status.json", "so_far.json"
_REASONS_SHOWN = 10
_PROVISIONAL = "These figures are provisional. Some feature always leads, in noise too."


@dataclass
class Status:
    """`done` counts failed cells too. A sweep has several stages, and counts the current one."""

    doing: str = "Starting"
    ending: str = ""
    stage: int = 1
    done: int = 0
    total: int = 0
    unit: str = "cells"
    failures: dict[str, int] = field(default_factory=dict)
    cpus: int = 0
    ends_at: float = 0.0

    def save(self, directory: Path) -> None:
        with suppress(RunError):  # A full disk is for the store to report.
            write_json(directory / _FILE, asdict(self))

    def time_left(self) -> timedelta:
        return timedelta(seconds=max(round(self.ends_at - time.time()), 0))


@dataclass
class SoFar:
    """One model's figures over its finished fits. `as_good` of the finished `permutations` score
    at least as well as the real labels; `stability` is Nogueira's index of the top features."""

    task: str
    metric: str
    modality: str
    model: str
    fits: int
    score: float
    permutations: int
    as_good: int
    stability: float
    rank_products: dict[str, float]
    settled: bool = False
    """Whether `score` is over all the planned fits, and may be quoted."""

    def columns(self) -> dict[str, str]:
        """Return the text of each column of `mmray status`; empty where there is no figure."""
        leading = (f"{name} ({product:.1f})" for name, product in self.rank_products.items())
        counted = f"{self.as_good:,} of {self.permutations:,}"
        return {
            "modality": self.modality,
            "model": self.model,
            "fits": f"{self.fits:,}",
            self.metric: f"{self.score:.3f}",
            "permutations as good": counted if self.permutations else "",
            "stability": "" if isnan(self.stability) else f"{self.stability:.2f}",
            "lowest rank products": ", ".join(leading),
        }


def save_so_far(directory: Path, models: list[SoFar]) -> None:
    with suppress(RunError):
        write_json(directory / _SO_FAR, [asdict(model) for model in models])


def forget_so_far(directory: Path) -> None:
    (directory / _SO_FAR).unlink(missing_ok=True)


def status_text(directory: Path) -> str:
    check_format(directory)
    running = is_claimed(directory)
    try:
        status = Status(**json.loads((directory / _FILE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        status = Status()
    killed = "Ended before it was done. The same command goes on from here."
    lines = [f"Running: {status.doing}" if running else status.ending or killed]
    if status.total:
        counted = status.unit.title() + (f" of stage {status.stage}" if status.stage > 1 else "")
        share = 100 * status.done // status.total
        lines.append(f"{counted}: {status.done:,} of {status.total:,} ({share}%)")
    if running and status.cpus and status.done < status.total:
        lines.append(f"Time left: about {status.time_left()}, CPUs: {status.cpus}")
    lines.append(f"Failed: {sum(status.failures.values()):,}")
    commonest = sorted(status.failures.items(), key=lambda item: -item[1])[:_REASONS_SHOWN]
    lines += [f"  {count:,} of {reason}" for reason, count in commonest]
    return "\n".join([*lines, *_so_far_lines(directory)])


def settled_scores(directory: Path) -> list[str]:
    """Return a line for each score that further cells will not change."""
    return [
        f"{one.task}: mean test {one.metric} {one.score:.3f} for {one.model} on {one.modality}"
        for one in _so_far(directory)
        if one.settled
    ]


def _so_far(directory: Path) -> list[SoFar]:
    try:
        return [SoFar(**one) for one in json.loads((directory / _SO_FAR).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _so_far_lines(directory: Path) -> list[str]:
    lines = []
    for task, own in groupby(_so_far(directory), lambda model: model.task):
        rows = [model.columns() for model in own]
        filled = [name for name in rows[0] if any(row[name] for row in rows)]
        cells = [filled, *([row[name] for name in filled] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += ["", f"So far in {task}:"]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return [*lines, "", _PROVISIONAL] if lines else []
