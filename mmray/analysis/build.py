"""Run a study's analyses over every task."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mmray.analysis.declaration import Analysis
from mmray.analysis.registry import in_order
from mmray.analysis.replication import across_cohorts
from mmray.analysis.run import CellSource, TaskRun
from mmray.design.job import Job

Runs = Mapping[tuple[str, str], TaskRun]


def head_start(job: Job, source: CellSource) -> Runs:
    """Do the work that needs no cell, and return it for `build_tables` to go on from."""
    runs = {key: TaskRun.of(job, task, source) for key, task in job.tasks.items()}
    for run in runs.values():
        if run.settings.signal_permutations:
            _ = run.block_evidence
        run.built = {one.name: one.build(run) for one in _analyses(run) if one.early}
    return runs


def build_tables(
    job: Job, source: CellSource, begun: Runs | None = None
) -> dict[str, pd.DataFrame]:
    """Return every table by name. Rows that several analyses give, as in `findings`, are joined."""
    parts = defaultdict(list)
    for key, task in job.tasks.items():
        run = begun[key] if begun else TaskRun.of(job, task, source)
        for name, table in _task_tables(run).items():
            lead = pd.DataFrame(
                {"cohort": task.cohort, "task": task.name}, table.index, dtype="str"
            )
            parts[name].append(pd.concat([lead, table], axis=1))
    if job.replication and (effects := parts.get("standardised_effects")):
        for name, table in across_cohorts(job, source, stacked_rows(effects)):
            parts[name].append(table)
    return {name: stacked_rows(tables) for name, tables in parts.items()}


def _task_tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    """Return one task's tables. If the task allows no claim, their q-values are left empty."""
    tables: dict[str, pd.DataFrame] = {}
    for one in _analyses(run):
        needed = {name: tables.get(name, pd.DataFrame()) for name in one.needs}
        tables = {name: table for name, table in tables.items() if name not in one.replaces}
        built = run.built[one.name] if one.name in run.built else one.build(run, **needed)
        for name, table in built.items():
            if run.task.no_claim and "q_value" in table:
                table = table.assign(q_value=np.nan)
            tables[name] = stacked_rows([tables.get(name, table[:0]), table])
    return tables


def _analyses(run: TaskRun) -> list[Analysis]:
    every = in_order(run.settings.all_analyses)
    return [one for one in every if not one.kinds or run.outcome.kind in one.kinds]


def stacked_rows(tables: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table's columns have no types, and would spoil the others'.
    return pd.concat([table for table in tables if len(table)] or tables[-1:], ignore_index=True)
