"""A task in words: its heading, its size and the names of what was done to it."""

import pandas as pd

from mmray.report.task import TaskView
from mmray.report.wording import joined

_LONGEST_CODE = 5


def task_heading(task: TaskView) -> str:
    """Classes such as `0` and `1` say little, so their column's name stands before them."""
    if "classes" not in task:
        return f"Predicting {task.words.subject}"
    others = [name for name in task.classes if name != task.case]
    heading = f"{task.case} against {joined(others)}" if task.case else joined(others)
    label = task.study["cohorts"][task.cohort].get("label")
    if label and max(map(len, task.classes)) <= _LONGEST_CODE:
        return f"{label['column']}: {heading}"
    return heading


def task_size(task: TaskView) -> str:
    """Return the counts of samples and features, as a sentence without a verb."""
    blocks = task["feature_list"].get("block", pd.Series()).value_counts(sort=False)
    counts = joined(f"{count:,} {block}" for block, count in blocks.items())
    features = f" with {counts} features" * bool(counts)
    each = task.outcome.summary(task.y)
    if task.outcome.kind == "classes":
        each = "; ".join(f"{name}, {count:,}" for name, count in task.sizes.items())
    return f"{len(task.y):,} samples ({each}){features}."


def label_note(task: TaskView) -> str:
    """Return a sentence on how a continuous outcome was cut into groups; else nothing."""
    words = f" The groups are the thirds of {task.words.subject}, which the models take uncut."
    return words * (task.outcome.kind == "continuous")


def permuted_within(task: TaskView) -> str:
    """Return the permutations' restrictions, as words to follow "permutations of the outcome"."""
    kept = {"batch": " within batches", "group": " by subject"}
    return " and".join(words for column, words in kept.items() if column in task["samples"])


def untested_note(task: TaskView) -> str:
    """Return a sentence on the samples that no split tested, if there are any."""
    count = len(task.y) - task["predictions"]["id"].nunique()
    return f" No split tested {count:,} of the samples, so they are left out." * bool(count)
