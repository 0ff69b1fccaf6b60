"""The text that the commands print."""

import pandas as pd

from mmray.api import checked_job
from mmray.cli.options import wrapped
from mmray.common.arrays import Array
from mmray.common.names import counted
from mmray.design.effort import effort
from mmray.design.summary import DESIGN_NOTES, design_summary
from mmray.outcomes.outcome import Outcome
from mmray.results import Results
from mmray.study.loading import StudySource


def plan_text(study: StudySource, cpus: int | None = None) -> str:
    import joblib  # It counts only the cores that a container may use, as Ray does.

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
        lines += ["", _heading(*key, task.outcome, task.y)]
        cohort = job.cohorts[task.cohort]
        findings = [*job.findings[key], *cohort.findings]
        lines.append(wrapped(f"Design: {design_summary(cohort.samples, findings)}"))
        lines.append(pd.DataFrame(rows, columns=columns).to_string(index=False))
        lines += [wrapped(f"- {f.message}") for f in findings if f.code not in DESIGN_NOTES]
    cpus = cpus or joblib.cpu_count()
    cells, seconds, gigabytes = effort(job, cpus)
    needs = f"about {_duration(seconds)} and {gigabytes:.1f} GB on {counted(cpus, 'CPU')}"
    return "\n".join([*lines, "", f"{counted(cells, 'cell')} in all: {needs}."])


def _duration(seconds: float) -> str:
    units = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
    unit = next((name for name, length in units.items() if seconds >= 2 * length), "second")
    return counted(round(seconds / units[unit]), unit)


def summary_text(results: Results) -> str:
    from mmray.report.answers import answers, design
    from mmray.report.task import TaskView

    lines = []
    for key, said in answers(results).items():
        outcome = results.outcome(*key)
        lines.append(_heading(*key, outcome, outcome.from_table(results.of_task("samples", *key))))
        lines.append(wrapped(design(TaskView(results, *key))))
        if "scores" in results.tables and not TaskView(results, *key).no_claim:
            scores = results.of_task("scores", *key)
            means = scores.pivot_table(
                outcome.headline, "model", "modality", sort=False, dropna=False
            )
            means = means.rename_axis(index=None, columns=f"mean test {outcome.title}")
            lines += ["", means.to_string(float_format="{:.3f}".format, na_rep="-")]
        lines += ["", *(wrapped(str(answer)) for answer in said), ""]
    return "\n".join([*lines, f"Report: {results.directory / 'report.html'}"])


def _heading(cohort: str, task: str, outcome: Outcome, y: Array) -> str:
    return f"{cohort}, {task}: {outcome.summary(y)}"
