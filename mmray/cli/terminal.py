"""The text that the commands print."""

import shutil
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mmray.api import checked_job
from mmray.common.errors import InputError
from mmray.common.names import counted
from mmray.design.plan import with_members
from mmray.results import Results
from mmray.store.spreadsheet import write_csv
from mmray.study.loading import StudySource


def plan_text(study: StudySource) -> str:
    job = checked_job(study)
    lines = [f"Protocol: {job.study.protocol}"]
    for key, task in job.tasks.items():
        rows = [
            (
                s.modality,
                len(task.modalities[s.modality]),
                s.model,
                s.seed,
                s.splits,
                s.permutations,
            )
            for s in job.series
            if s.task == key and s.purpose == "main"
        ]
        columns = ["modality", "features", "model", "seed", "splits", "permutations"]
        lines += ["", _heading(*key, list(task.outcome.outputs), np.bincount(task.y).tolist())]
        lines.append(pd.DataFrame(rows, columns=columns).to_string(index=False))
        findings = [*job.cohorts[task.cohort].findings, *job.findings[key]]
        lines += [_wrapped(f"- {finding.message}") for finding in findings]
    distinct = {s.key: s.cells for s in sorted(with_members(job.series), key=lambda s: s.cells)}
    return "\n".join([*lines, "", f"{counted(sum(distinct.values()), 'cell')} in all."])


def summary_text(results: Results) -> str:
    from mmray.report.answers import answers

    lines = []
    for key, said in answers(results).items():
        classes = results.of_task("classes", *key)
        cohort, task = key
        lines.append(_heading(cohort, task, classes["class"].tolist(), classes["samples"].tolist()))
        if "scores" in results.tables:
            scores, outcome = results.of_task("scores", *key), results.outcome(*key)
            means = scores.pivot_table(
                outcome.headline, "model", "modality", sort=False, dropna=False
            )
            means = means.rename_axis(index=None, columns=f"mean test {outcome.title}")
            lines += ["", means.to_string(float_format="{:.3f}".format, na_rep="-")]
        lines += ["", *(_wrapped(str(answer)) for answer in said), ""]
    return "\n".join([*lines, f"Report: {results.directory / 'report.html'}"])


def check_replaceable(path: Path) -> None:
    """Only an earlier file of predictions may be written over."""
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(100).startswith('"id","predicted",'):
                return
    if path.exists():
        raise InputError(f"{path} exists and does not hold mmray's predictions. Name a new file.")


def saved_predictions(predictions: pd.DataFrame, path: Path) -> str:
    lines = [_wrapped(f"- {finding.message}") for finding in predictions.attrs.pop("findings", [])]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(pa.Table.from_pandas(predictions, preserve_index=False), path)
    if unusual := int(predictions["unusual"].sum()):
        lines.append(f"Far outside the training data: {counted(unusual, 'sample')}; see `reason`.")
    return "\n".join([*lines, f"Predictions for {counted(len(predictions), 'sample')}: {path}"])


def _heading(cohort: str, task: str, classes: list[str], sizes: list[int]) -> str:
    named = [f"{name} ({size})" for name, size in zip(classes, sizes, strict=True)]
    sides = f"case {named[1]}, control {named[0]}" if len(named) == 2 else ", ".join(named)
    return f"{cohort}, {task}: {sides}"


def _wrapped(text: str) -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return "\n".join(
        textwrap.fill(line, width, subsequent_indent="  ") for line in text.splitlines()
    )
