"""A task's share of the tables that span cohorts."""

from typing import NamedTuple

import pandas as pd

from mmray.report.task import TaskView


class Replicates(NamedTuple):
    """The rows of `transfer` and `replication` for all the cohorts that a task is compared with."""

    cohorts: list[str]
    transfer: pd.DataFrame
    effects: pd.DataFrame


def replicates(task: TaskView) -> Replicates:
    name, cohorts = task["transfer"]["comparison"].iloc[0], task["transfer"]["tested_on"].tolist()
    every = task.results.tables["transfer"]
    transfer = every[(every["comparison"] == name) & every["cohort"].isin(cohorts)]
    return Replicates(
        cohorts, transfer, task.results.of_task("replication", " + ".join(cohorts), name)
    )
