"""A run's progress: one bar with the time left, and the same in a file for `mmray status`."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from rich import progress
from rich.console import Console, RenderableType
from rich.text import Text

from mmray.runtime.backlog import Backlog
from mmray.store.status import Status, forget_so_far, settled_scores

_MOST_REASONS = 100
_WORTH_LOGGING = 10.0
"""Seconds. With less than this to go, a log gets the scores only in the summary."""


class _Bar(progress.Progress):
    """A progress bar under the latest `scores` that fit on the screen."""

    scores: tuple[str, ...] = ()

    def get_renderables(self) -> Iterable[RenderableType]:
        for line in self.scores:
            yield Text(line, no_wrap=True, overflow="ellipsis")
        yield from super().get_renderables()


class Progress:
    """The bar is shown on a terminal or in a notebook only, with the scores that are settled.
    Elsewhere a long run prints each of those once. The time left comes from each model's measured
    cost, since one cell may take a thousand times as long as another."""

    def __init__(self, directory: Path) -> None:
        console = Console(stderr=True)
        self._bar = _Bar(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._line = self._bar.add_task("", total=None, left="")
        self._directory, self._status, self._shown = directory, Status(stage=0), 0.0
        self._scores: dict[str, None] = {}

    def __enter__(self) -> Self:
        forget_so_far(self._directory)
        self.say("Starting")
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._bar.stop()
        if isinstance(error, Exception):
            self._status.ending = f"Stopped. {error}"
        elif not error:
            self._status.ending = "Finished."
            forget_so_far(self._directory)
        self._status.save(self._directory)

    def say(self, doing: str, left: str = "") -> None:
        status = self._status
        status.doing = doing
        status.save(self._directory)
        done, total = status.done, status.total or None
        self._bar.update(self._line, description=doing, completed=done, total=total, left=left)

    def begin_stage(self, done: int, total: int, unit: str = "cells") -> None:
        status, self._began = self._status, time.time()
        status.stage, status.done, status.total, status.unit = status.stage + 1, done, total, unit

    def count_failures(self, model: str, reasons: list[str]) -> None:
        failures = self._status.failures
        for reason in reasons:
            name = f"{model}: {reason}"
            if name not in failures and len(failures) >= _MOST_REASONS:
                name = f"{model}: other reasons"
            failures[name] = failures.get(name, 0) + 1

    def show(self, backlog: Backlog, workers: int, waiting_for: str = "") -> None:
        status = self._status
        status.done = backlog.total - backlog.left
        if time.monotonic() - self._shown < 0.5:
            return
        self._shown, status.cpus = time.monotonic(), workers
        status.ends_at = time.time() + backlog.seconds_left(handed_out=True) / workers
        doing = f"Waiting for a worker with {waiting_for}" if waiting_for else "Fitting"
        self.say(doing, f"cells, {status.time_left()} left")
        self._show_scores()

    def _show_scores(self) -> None:
        logging, console = self._bar.disable, self._bar.console
        if logging and self._status.time_left().total_seconds() < _WORTH_LOGGING:
            return
        new = [line for line in settled_scores(self._directory) if line not in self._scores]
        self._scores |= dict.fromkeys(new)
        self._bar.scores = tuple(self._scores)[-max(console.height - 3, 1) :]
        if logging and new:
            console.out(*new, sep="\n", highlight=False)

    def show_trials(self, ended: int, count_cpus: Callable[[], int]) -> None:
        """Show how many of a sweep's configurations have been scored."""
        status, now = self._status, time.time()
        status.done, status.total = ended, max(status.total, ended)
        if time.monotonic() - self._shown < 0.5:
            return
        self._shown, status.cpus = time.monotonic(), count_cpus() if ended else 0
        status.ends_at = now + (now - self._began) / max(ended, 1) * (status.total - ended)
        self.say("Fitting", "configurations" + f", {status.time_left()} left" * bool(ended))
