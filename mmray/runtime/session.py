"""One run in one folder: Ray is started only if a cell is missing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from mmray.evaluation.job import Job
from mmray.evaluation.plan import Series
from mmray.imports import resolve
from mmray.results.folder import CELLS, claimed, load
from mmray.results.results import Results
from mmray.results.store import Store
from mmray.runtime.backlog import Backlog
from mmray.runtime.progress import ProgressBar
from mmray.runtime.start import ray_started


class Session:
    """Holds the folder from `__enter__` to `__exit__`, and Ray until `finish`."""

    def __init__(
        self, job: Job, out: str | Path, cpus: int | None = None, address: str | None = None
    ) -> None:
        self.job, self.directory = job, Path(out)
        self._cpus, self._address = cpus, address
        self._store_address = str(self.directory.absolute() / CELLS)
        self._collector: Any = None

    def __enter__(self) -> Self:
        with ExitStack() as held:
            held.enter_context(claimed(self.directory))
            self._store = Store(self._store_address)
            self.progress = held.enter_context(ProgressBar())
            self._ray = held.enter_context(ExitStack())
            self._held = held.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def evaluate(self, stages: Iterable[Sequence[Series]]) -> None:
        """Each stage is taken once the one before it is complete, so it may depend on `cells`."""
        backlogs = self._backlogs(stages)
        if (first := next(backlogs, None)) is None:
            return
        if not self._collector:
            self._start()
        from mmray.runtime.scheduler import Dispatcher, run_trials

        dispatcher = Dispatcher(chain([first], backlogs), self._collector, self.progress.show)
        run_trials(dispatcher, self._collector, self._shared)

    def cells(self, key: str) -> pa.Table:
        return self._store.cells(key)

    def finish(
        self,
        series: Sequence[Series] | None = None,
        extra: Mapping[str, pd.DataFrame] | None = None,
    ) -> Results:
        """Build and save the tables of the job's series, or of others, with `extra` ones."""
        self.progress.say("Computing statistics")
        job = self.job if series is None else replace(self.job, series=list(series))
        directory = self.directory.absolute()
        if self._collector:
            resolve("ray.get")(self._collector.tabulate.remote(job, directory, extra or {}))
        else:
            resolve("mmray.results.tabulate.tabulate")(job, self._store, directory, extra or {})
        self._collector = None
        self._ray.close()
        return load(self.directory)

    def _backlogs(self, stages: Iterable[Sequence[Series]]) -> Iterator[Backlog]:
        for stage in stages:
            if (backlog := Backlog(stage, self._store.finished)).left:
                yield backlog
                self._store.refresh()

    def _start(self) -> None:
        self._ray.enter_context(ray_started(self._cpus, self._address))
        from mmray.runtime.cohorts import cohort_blocks
        from mmray.runtime.collector import Shared, start_collector

        study = self.job.study
        self._collector = start_collector(self._store_address, study.analyses)
        self._collector.load_analyses.remote()
        self._shared = Shared(self.job.tasks, cohort_blocks(self.job), 60 * study.cell_minutes)
