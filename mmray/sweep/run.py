"""`mmray sweep`: every task's sweep, one after another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from mmray.analysis.run import CellSource
from mmray.errors import InputError
from mmray.evaluation.job import prepare
from mmray.evaluation.plan import Series
from mmray.study.loading import StudySource, load_study
from mmray.sweep.task_sweep import TaskSweep


class SweepJob:
    """A study's sweep, read and checked without Ray. `job` has the tasks that its plans need."""

    def __init__(self, study: StudySource) -> None:
        loaded = load_study(study)
        if (sweep := loaded.study.sweep) is None:
            raise InputError("The study has no `sweep:` section; docs/sweeps.md shows one.")
        unplanned = {"analyses": [], "panels": None, "learning_curve": None, "final": None}
        loaded = replace(loaded, study=loaded.study.model_copy(update=unplanned))
        job = prepare(loaded)
        self._sweeps = [
            TaskSweep(loaded, sweep, task, job.matrices[task.cohort]) for task in job.tasks.values()
        ]
        swept = {task.key: task for one in self._sweeps for task in one.tasks}
        self.job = replace(job, tasks=job.tasks | swept, series=[])

    def plans(self, source: CellSource) -> Iterator[list[Series]]:
        for one in self._sweeps:
            yield from one.plans(source)

    def tables(self, source: CellSource) -> dict[str, pd.DataFrame]:
        parts = defaultdict(list)
        for one in self._sweeps:
            for name, table in one.tables(source).items():
                table.insert(0, "task", one.task.name)
                table.insert(0, "cohort", one.task.cohort)
                parts[name].append(table)
        return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
