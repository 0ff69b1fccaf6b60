"""The tables that describe a task: its samples, classes, features, splits, models and findings."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.analysis.data_findings import cohort_findings
from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame
from mmray.cohorts.descriptions import standard_columns
from mmray.common.findings import Finding
from mmray.common.names import counted
from mmray.design.task import Task
from mmray.outcomes.classes import Classes


@analysis(gives=["samples", "classes", "outcome", "feature_list", "splits", "set_aside", "models"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    task, columns = run.task, run.data.columns
    labels = pd.Series(task.labels, task.ids)
    samples = run.cohort.samples.iloc[task.rows].assign(label=labels)
    findings = [
        *failures(run),
        *cohort_findings(run.cohort, labels),
        *run.cohort.findings,
        *run.findings,
    ]
    names = list(task.given) or [str(number + 1) for number in range(len(run.splits))]
    titles = {result.series.model: result.series.recipe.title for result in run.results()}
    described = standard_columns(
        pd.concat(block.descriptions for block in run.cohort.blocks.values())
    )
    return {
        "samples": samples.rename_axis("id").reset_index(),
        **_outcome_table(task),
        "feature_list": pd.DataFrame(
            {
                "feature": columns.names,
                "block": columns.blocks,
                "kind": columns.kinds,
                "categorical": columns.categorical,
                "missing_share": np.isnan(run.data.X).mean(axis=0),
            }
        ).join(described, on="feature"),
        "splits": long_frame(
            ({"split": number + 1, "name": names[number], "role": role}, {"id": task.ids[rows]})
            for number, split in enumerate(run.splits)
            for role, rows in split._asdict().items()
        ),
        "set_aside": run.cohort.set_aside,
        "models": pd.DataFrame(titles.items(), columns=["model", "title"]),
        "findings": pd.DataFrame(
            sorted(findings, key=lambda finding: finding.level != "warning"),
            columns=Finding._fields,
        ),
    }


def _outcome_table(task: Task) -> dict[str, pd.DataFrame]:
    """Return `classes`, or for another kind `outcome`: its columns and any horizon."""
    outcome = task.outcome
    if not isinstance(outcome, Classes):
        return {"outcome": pd.DataFrame([{"kind": outcome.kind} | vars(outcome)])}
    roles = ["control", "case"] if len(outcome.names) == 2 else "class"
    counts = np.bincount(task.y)
    return {"classes": pd.DataFrame({"class": outcome.names, "role": roles, "samples": counts})}


def failures(run: TaskRun) -> Iterator[Finding]:
    reasons = Counter(
        (result.series.model, reason) for result in run.every_result for reason in result.failures()
    )
    for (model, reason), count in reasons.items():
        message = f"{counted(count, 'cell')} of {model} failed. {reason}"
        yield Finding("cells_failed", model, message, "warning")
