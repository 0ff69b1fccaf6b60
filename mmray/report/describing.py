"""A task in words: its heading, its size and the names of what was done to it."""

import pandas as pd

from mmray.report.task import TaskView
from mmray.report.wording import joined


def task_heading(task: TaskView) -> str:
    if "classes" not in task:
        return task.outcome.subject.removeprefix("the ")
    others = [name for name in task.classes if name != task.case]
    return f"{task.case} against {joined(others)}" if task.case else joined(others)


def task_size(task: TaskView) -> str:
    """Return the counts of samples and features, as a sentence without a verb."""
    blocks = task["feature_list"].get("block", pd.Series()).value_counts(sort=False)
    counts = joined(f"{count:,} {block}" for block, count in blocks.items())
    features = f" with {counts} features" * bool(counts)
    return f"{len(task.y):,} samples{features}: {task.outcome.summary(task.y)}."


def permuted_within(task: TaskView) -> str:
    """Return the permutations' restrictions, as words to follow "permutations of the outcome"."""
    kept = {"batch": " within batches", "group": " by subject"}
    return " and".join(words for column, words in kept.items() if column in task["samples"])


def pls_name(task: TaskView) -> str:
    return "PLS-DA" if task.outcome.kind == "classes" else "PLS"
