"""A run's progress, left in its folder for `mmray status`."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path

from mmray.common.errors import RunError
from mmray.store.claim import check_format, is_claimed, write_json

_FILE = "status.json"
_REASONS_SHOWN = 10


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


def status_text(directory: Path) -> str:
    check_format(directory)
    running = is_claimed(directory)
    try:
        status = Status(**json.loads((directory / _FILE).read_bytes()))
    except (FileNotFoundError, ValueError):
        status = Status()
    killed = "Ended before it was done. The same command goes on from here."
    lines = [f"Running: {status.doing}" if running else status.ending or killed]
    if status.total:
        stage = f" of stage {status.stage}" if status.stage > 1 else ""
        share = 100 * status.done // status.total
        lines.append(
            f"{status.unit.title()}{stage}: {status.done:,} of {status.total:,} ({share}%)"
        )
    if running and status.cpus and status.done < status.total:
        lines.append(f"Time left: about {status.time_left()}, CPUs: {status.cpus}")
    lines.append(f"Failed: {sum(status.failures.values()):,}")
    commonest = sorted(status.failures.items(), key=lambda item: -item[1])[:_REASONS_SHOWN]
    return "\n".join([*lines, *(f"  {count:,} of {reason}" for reason, count in commonest)])
