"""The figures of the model that is saved, as sentences."""

import pandas as pd

from mmray.outcomes.metrics import BY_NAME
from mmray.report.task import TaskView
from mmray.report.wording import decimal, estimate, joined


def saved_scores(task: TaskView) -> str:
    """Return the headline with its interval, and for two classes the calls at the cut-off."""
    row = task["final_model"].iloc[0]
    headline = estimate(*row[[task.headline, "ci_low", "ci_high"]])
    text = f"The saved model's {task.outcome.title} is {headline}."
    if pd.notna(row["cutoff"]):
        names = ("sensitivity", "specificity")
        calls = joined(f"its {BY_NAME[name].title} is {decimal(row[name])}" for name in names)
        text += f" Calling {task.case!r} above a probability of {row['cutoff']:.4g}, {calls}."
    return f"{text} {row['note']}".strip()
