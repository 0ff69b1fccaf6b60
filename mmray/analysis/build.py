"""Run a study's analyses over every task."""

from collections import defaultdict

import pandas as pd

from mmray.analysis.run import CellSource, TaskRun
from mmray.common.imports import resolve
from mmray.design.job import Job


def build_tables(job: Job, source: CellSource) -> dict[str, pd.DataFrame]:
    """Where two analyses give a table of one name, such as `findings`, the rows are joined."""
    parts = defaultdict(list)
    for task in job.tasks.values():
        run = TaskRun(job, task, source)
        for analysis in job.study.all_analyses:
            for name, table in resolve(f"mmray.analysis.{analysis}.tables")(run).items():
                run.tables[name] = joined([run.tables.get(name, table[:0]), table])
        for name, table in run.tables.items():
            lead = pd.DataFrame(
                {"cohort": task.cohort, "task": task.name}, table.index, dtype="str"
            )
            parts[name].append(pd.concat([lead, table], axis=1))
    return {name: joined(tables) for name, tables in parts.items()}


def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table's columns have no types, and would spoil the others'.
    return pd.concat([table for table in tables if len(table)] or tables[-1:], ignore_index=True)
