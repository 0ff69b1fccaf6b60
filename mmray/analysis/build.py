"""Run a study's analyses over every task."""

from collections import defaultdict

import numpy as np
import pandas as pd

from mmray.analysis.registry import in_order
from mmray.analysis.replication import across_cohorts
from mmray.analysis.run import CellSource, TaskRun
from mmray.design.job import Job


def build_tables(job: Job, source: CellSource) -> dict[str, pd.DataFrame]:
    """Return every table by name. Rows that several analyses give, as in `findings`, are joined."""
    parts = defaultdict(list)
    for task in job.tasks.values():
        for name, table in _task_tables(TaskRun.of(job, task, source)).items():
            lead = pd.DataFrame(
                {"cohort": task.cohort, "task": task.name}, table.index, dtype="str"
            )
            parts[name].append(pd.concat([lead, table], axis=1))
    if job.replication and (effects := parts.get("standardised_effects")):
        for name, table in across_cohorts(job, source, joined(effects)):
            parts[name].append(table)
    return {name: joined(tables) for name, tables in parts.items()}


def _task_tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    """Return one task's tables. If the task allows no claim, their q-values are left empty."""
    tables: dict[str, pd.DataFrame] = {}
    for one in in_order(run.settings.all_analyses):
        if one.kinds and run.outcome.kind not in one.kinds:
            continue
        needed = {name: tables.get(name, pd.DataFrame()) for name in one.needs}
        tables = {name: table for name, table in tables.items() if name not in one.replaces}
        for name, table in one.build(run, **needed).items():
            if run.task.no_claim and "q_value" in table:
                table = table.assign(q_value=np.nan)
            tables[name] = joined([tables.get(name, table[:0]), table])
    return tables


def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table's columns have no types, and would spoil the others'.
    return pd.concat([table for table in tables if len(table)] or tables[-1:], ignore_index=True)
