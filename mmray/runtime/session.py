"""One run in one folder: Ray is started only if a cell is missing."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from mmray.design.job import Job
from mmray.design.plan import Series, with_members
from mmray.design.search import SweepPlan, Tried
from mmray.design.versions import versions
from mmray.results import Results, load
from mmray.runtime.backlog import Backlog
from mmray.runtime.cluster import check_resources, cluster_address
from mmray.runtime.progress import Progress
from mmray.runtime.start import ray_started
from mmray.store.cells import Store, is_remote
from mmray.store.claim import claimed
from mmray.store.folder import CELLS, refuse_inputs_inside
from mmray.study.recipe import Recipe
from mmray.study.sweep import Sweep


def _import_the_rest() -> None:
    import mmray.analysis.running
    import mmray.runtime.scheduler  # noqa: F401


class Session:
    """Holds the folder from `__enter__` to `__exit__`, and Ray once it is needed."""

    def __init__(
        self,
        job: Job,
        out: str | Path,
        cpus: int | None = None,
        address: str | None = None,
        store: str | Path | None = None,
    ) -> None:
        self.job, self.directory = job, Path(out)
        for cohort in job.cohorts.values():
            refuse_inputs_inside(self.directory, cohort.inputs.items())
        store = str(store or self.directory / CELLS)
        self._store_address = store if "://" in store else str(Path(store).absolute())
        kept = [out] if is_remote(store) else [out, store]
        self._cpus, self._address = cpus, cluster_address(address, cpus, *kept)
        self._stale = False
        self._collector: Any = None
        self._filters = warnings.filters

    def __enter__(self) -> Self:
        with ExitStack() as held:
            held.enter_context(claimed(self.directory))
            self.progress = held.enter_context(Progress(self.directory))
            self._store = Store(self._store_address)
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
        from mmray.runtime.scheduler import run_trials

        pending = chain([first], backlogs)
        run_trials(pending, self._collector, self._shared, self.progress, bool(self._address))

    def search(self, sweep: Sweep, search: SweepPlan) -> list[Tried]:
        """Run a sweep on one task with a Tune trial for each configuration."""
        self._get_ready(search.recipes)
        from mmray.runtime.search import run_search

        number = list(self.job.tasks).index(search.task.key) + 1
        logs = self.directory.absolute() / "tune" / f"{time.strftime('%Y%m%d-%H%M%S')}-{number}"
        self._stale = True
        return run_search(sweep, search, self._collector, self._shared, self.progress, logs)

    def cells(self, key: str) -> pa.Table:
        return self._current().cells(key)

    def finish(
        self,
        extra: Mapping[str, pd.DataFrame] | None = None,
    ) -> Results:
        """Build and save the tables of the job's series, with `extra` ones."""
        self.progress.say("Computing statistics")
        if self._collector:
            from mmray.runtime.collector import answer

            tabulated = self._collector.tabulate.remote(self.job, extra or {})
            import mmray.report  # noqa: F401  It loads while the collector works.

            answer(tabulated)
        else:
            from mmray.analysis.tabulate import tabulate

            tabulate(self.job, self._store, self.directory.absolute(), extra or {})
        return load(self.directory)

    def write_outputs(self, results: Results, final: bool = False) -> None:
        """Write the report and, with `final`, the saved models. The collector fits those
        meanwhile, if there is one."""
        self.progress.say("Writing the report")
        from mmray.report import write_report

        saving = self._collector.save_final.remote() if final and self._collector else None
        if final and not saving:
            from mmray.final.saving import save_final

            save_final(results)
        with warnings.catch_warnings():
            warnings.filters = self._filters  # They are silenced while Ray runs.
            write_report(results)
        if saving:
            from mmray.runtime.collector import answer

            answer(saving)

    def _backlogs(self, stages: Iterable[Sequence[Series]]) -> Iterator[Backlog]:
        for stage in stages:
            backlog = Backlog(stage, self._current().finished)
            self.progress.begin_stage(backlog.total - backlog.left, backlog.total)
            if backlog.left:
                self._get_ready((one.model, one.recipe) for one in with_members(stage))
                yield backlog
                self._stale = True

    def _get_ready(self, recipes: Iterable[tuple[str, Recipe]]) -> None:
        if not self._collector:
            self._start()
        if not self._address:
            import ray

            check_resources(recipes, ray.cluster_resources())

    def _current(self) -> Store:
        if self._stale:
            self._store.refresh()
            self._stale = False
        return self._store

    def _start(self) -> None:
        embedded = self._ray.enter_context(ray_started(self._cpus, self._address, _import_the_rest))
        import ray

        from mmray.analysis.running import watched
        from mmray.runtime.cohorts import cohort_blocks
        from mmray.runtime.collector import WorkerInputs, start_collector
        from mmray.runtime.internals import ready_workers_used

        if embedded:
            self._ray.enter_context(ready_workers_used())
        expected = versions() if self._address else None
        self._collector = start_collector(self._store_address, self.directory.absolute(), expected)
        self._collector.begin_analyses.remote(None if self.job.study.sweep else self.job)
        blocks, models = cohort_blocks(self.job), ray.put(watched(self.job))
        self._shared = WorkerInputs(
            self.job.fitted_tasks, blocks, models, 60 * self.job.study.cell_minutes, expected
        )
