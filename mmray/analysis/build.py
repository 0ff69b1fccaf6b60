"""Run a study's analyses over every task."""

from collections import defaultdict

import pandas as pd

from mmray.analysis.run import CellSource, TaskRun
from mmray.evaluation.job import Job
from mmray.imports import resolve

_ALWAYS = ("cohort", "cells")
_BY_SECTION = {
    "subgroup": "subgroups",
    "panels": "panels",
    "learning_curve": "learning_curve",
    "final": "final_model",
}


def analysis_names(job: Job) -> list[str]:
    asked = [name for key, name in _BY_SECTION.items() if getattr(job.study, key)]
    return list(dict.fromkeys([*_ALWAYS, *job.study.analyses, *asked]))


def build_tables(job: Job, source: CellSource) -> dict[str, pd.DataFrame]:
    """Where two analyses give a table of one name, such as `findings`, the rows are joined."""
    parts = defaultdict(list)
    for task in job.tasks.values():
        run = TaskRun(job, task, source)
        for analysis in analysis_names(job):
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
