"""`mmray sweep`: every task's sweep, one after another."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mmray.analysis.run import CellSource
from mmray.common.errors import InputError
from mmray.design.job import prepare
from mmray.design.plan import Series
from mmray.design.search import SweepPlan, Tried
from mmray.results import Results
from mmray.runtime.datasets import collected
from mmray.runtime.session import Session
from mmray.study.loading import StudySource, load_study
from mmray.study.sweep import Sweep
from mmray.sweep.task_sweep import TaskSweep


class SweepJob:
    """A study's sweep, read and checked without Ray. `job` has the tasks that its plans need."""

    def __init__(self, study: StudySource) -> None:
        loaded = load_study(collected(study))
        if (sweep := loaded.study.sweep) is None:
            raise InputError("The study has no `sweep:` section; docs/sweeps.md shows one.")
        unplanned: dict[str, Any] = {
            "analyses": [],
            "panels": None,
            "learning_curve": None,
            "final": None,
            "sets": None,
            "replication": None,
            "sweep": sweep.described(),
        }
        loaded = replace(loaded, study=loaded.study.model_copy(update=unplanned))
        self._described = job = replace(prepare(loaded), series=[])
        self._sweep = sweep
        self._sweeps = [
            TaskSweep(loaded, sweep, task, job.matrices[task.cohort]) for task in job.tasks.values()
        ]
        swept = {task.key: task for one in self._sweeps for task in one.tasks}
        self.job = replace(job, tasks=job.tasks | swept)

    def search(self, run: Callable[[Sweep, SweepPlan], list[Tried]], source: CellSource) -> None:
        """Have `run` do each task's trials, if the sweep needs any. This comes before `plans`."""
        for one in self._sweeps if self._sweep.needs_trials else ():
            sweep = self._sweep
            if len(self._sweeps) > 1:  # What they learn on one task must not steer the next.
                anew = deepcopy({"method": sweep.method, "scheduler": sweep.scheduler})
                sweep = sweep.model_copy(update=anew)
            one.note_trials(run(sweep, one.search()), source)

    def plans(self, source: CellSource) -> Iterator[list[Series]]:
        for one in self._sweeps:
            yield from one.plans(source)

    def tables(self, source: CellSource) -> dict[str, pd.DataFrame]:
        """The tables that describe the cohorts, and the sweep's own."""
        from mmray.analysis.build import build_tables, stacked_rows

        described = build_tables(self._described, source)
        parts = defaultdict(list, {name: [table] for name, table in described.items()})
        for one in self._sweeps:
            for name, table in one.tables(source).items():
                table.insert(0, "task", one.task.name)
                table.insert(0, "cohort", one.task.cohort)
                parts[name].append(table)
        return {name: stacked_rows(tables) for name, tables in parts.items()}


def sweep(
    study: StudySource,
    out: str | Path,
    *,
    cpus: int | None = None,
    address: str | None = None,
    store: str | Path | None = None,
) -> Results:
    """Run a study's `sweep:` section and write its results to `out`, resuming what is there."""
    planned = SweepJob(study)
    with Session(planned.job, out, cpus=cpus, address=address, store=store) as session:
        planned.search(session.search, session.cells)
        session.evaluate(planned.plans(session.cells))
        session.job = replace(planned.job, tasks={})  # Its parts of tasks get no tables.
        results = session.finish(extra=planned.tables(session.cells))
        session.write_outputs(results)
    return results
