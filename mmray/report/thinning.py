"""Ways to keep a figure readable where a task has many samples or many models."""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report.task import TaskView

_MODELS_AT_ONCE = 16


def some_samples(task: TaskView, most: int = 300) -> tuple[Array, str]:
    """Return the positions of up to `most` random samples, and a sentence if there are more."""
    count = len(task["samples"])
    note = f" A random {most:,} of the samples are drawn." * (count > most)
    return np.sort(np.random.default_rng(0).permutation(count)[:most]), note


def in_lots(task: TaskView, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the table and its drop-downs. Where ensembles bring many members, the drop-down
    `show` parts the study's own models from each ensemble's members."""
    if table["model"].nunique() <= _MODELS_AT_ONCE:
        return table, []
    asked = task.study["models"]
    lots = dict.fromkeys(asked, "the study's models")
    for model in asked:
        members = task.study["recipes"][model]["members"]
        lots = dict.fromkeys(members, f"members of {task.title(model)}") | lots
    asked_first = (~table["model"].isin(asked)).argsort(kind="stable")
    return table.assign(show=table["model"].map(lots)).iloc[asked_first], ["show"]
