"""One progress bar, with the time left."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from mmray.runtime.backlog import Backlog


class ProgressBar:
    """Shown on a terminal or in a notebook only. The time left comes from each model's measured
    cost, since one cell may take a thousand times as long as another."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            *(TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()),
            TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._line = self._bar.add_task("Starting", total=None, left="")
        self._shown = 0.0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.stop()

    def say(self, doing: str) -> None:
        self._bar.update(self._line, description=doing, left="")

    def show(self, backlog: Backlog, workers: int) -> None:
        if time.monotonic() - self._shown < 0.5 and backlog.left:
            return
        self._shown = time.monotonic()
        left = timedelta(seconds=round(backlog.seconds_left(handed_out=True) / workers))
        done = {"completed": backlog.total - backlog.left, "total": backlog.total}
        self._bar.update(self._line, description="Fitting", left=f"cells, {left} left", **done)  # type: ignore[arg-type]
