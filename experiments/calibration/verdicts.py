"""What the first screen says of simulated study designs, given only a CSV file and its outcome.

    python -m experiments.calibration.verdicts --scratch /tmp/verdicts

Results are kept in the scratch folder, so a second run goes on where the first stopped; empty the
folder after changing the code.
"""

import argparse
import json
import zlib
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from experiments.calibration.designs import MARKERS, NO_BIOLOGY, REAL_EFFECT, Draw
from mmray.analysis.build import build_tables
from mmray.analysis.registry import ANALYSES
from mmray.analysis.run import TaskRun
from mmray.api import checked_job
from mmray.cli.shortcuts import study_of
from mmray.common.findings import WHOLLY_CONFOUNDED
from mmray.design.job import Job
from mmray.evaluation.serial import evaluate_serially
from mmray.report.answers.told_apart import told_apart
from mmray.report.task import tasks
from mmray.results import Results
from mmray.stats.signal import block_evidence
from mmray.stats.significance import LEVEL, permutation_p
from mmray.store.provenance import cohort_values, provenance

_VERDICTS = {"Yes": "Yes", "Cannot tell": "Cannot", "Only in level": "Only"}
_VERDICT_ONLY = {
    "analyses": ["summary", "permutation", "best_model"],
    **dict.fromkeys(["panels", "learning_curve", "final", "sets"], False),
}


def with_outcome(table: pd.DataFrame, kind: str, rng: np.random.Generator) -> tuple:
    """Return the table, and the command line's options that name its outcome.

    Each person's value is higher in the cases by three standard deviations, or the hazard eight
    times. Follow-up ends at six years.
    """
    if kind == "classes":
        return table, {"label": "Class"}
    is_case, people = table.pop("Class") == "case", table.index
    if kind == "continuous":
        value = 10 + 3 * is_case + rng.normal(size=len(table))[people]
        return table.assign(HbA1c=value), {"value": "HbA1c"}
    time = np.where(is_case, 1, 8) * rng.exponential(size=len(table))[people]
    table = table.assign(Years=time.clip(max=6), Died=1 * (time < 6))
    return table, {"time": "Years", "event": "Died"}


def trial(name: str, draw: Draw, number: int, options: argparse.Namespace) -> dict:
    """Return the verdict of the default study, and how many metabolites it claims."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), number])
    table, named = with_outcome(draw(rng), options.kind, rng)
    file = options.scratch / "cohort.csv"
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file)
    study = study_of([file], **named)[0] | _VERDICT_ONLY
    if options.blind:
        study["cohorts"]["cohort"] |= dict.fromkeys(["group", "batch", "dilution"], "none")
    job = checked_job(study)
    (task,) = job.tasks.values()
    if task.no_claim:
        verdict = "Cannot tell" if task.no_claim.code == WHOLLY_CONFOUNDED else "Only in level"
        return {"verdict": verdict, "true": 0, "false": 0}
    run = TaskRun.of(job, task, {}.__getitem__)
    effects = ANALYSES["effects"].build(run)["effects"]
    claimed = set(effects["feature"][effects["differs"]])
    real = {f"met_{n}" for n in range(MARKERS)} if draw in REAL_EFFECT.values() else set()
    verdict = _fitted_verdict(job) if _has_signal(run) else "No signal"
    return {"verdict": verdict, "true": len(claimed & real), "false": len(claimed - real)}


def _has_signal(run: TaskRun) -> bool:
    """Return whether the signal test passes. Without that, no fit can lead to a Yes."""
    evidence = block_evidence(run.views[0], run.permuted_targets)
    return permutation_p(evidence[0], evidence[1:]) <= LEVEL


def _fitted_verdict(job: Job) -> str:
    tables = build_tables(job, evaluate_serially(job).__getitem__)
    values = {key: cohort_values(one) for key, one in job.cohorts.items()}
    (task,) = tasks(Results(Path(), tables, **provenance(job), values=values.get))
    return told_apart(task).verdict


def trials(name: str, draw: Draw, options: argparse.Namespace) -> list[dict]:
    setting = repr([name, options.kind, options.blind])
    path = options.scratch / f"{zlib.crc32(setting.encode()):08x}.jsonl"
    found = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    for number in range(len(found), options.cohorts):
        found.append(trial(name, draw, number, options))
        with path.open("a") as file:
            print(json.dumps(found[-1]), file=file)
    return found


def row(name: str, found: list[dict], with_markers: bool) -> str:
    shares = [[one["verdict"].startswith(word) for one in found] for word in _VERDICTS.values()]
    shares.append([one["true"] / MARKERS if with_markers else one["false"] > 0 for one in found])
    return f"| {name} | {len(found)} | {' | '.join(f'{np.mean(s):.1%}' for s in shares)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.calibration.verdicts", __doc__)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--cohorts", type=int, default=40, help="0 prints what is there")
    parser.add_argument("--designs", nargs="+", default=["*"], help="such as 'Dilution*'")
    parser.add_argument("--effect", choices=["none", "real"], help="by default both")
    parser.add_argument("--kind", choices=["classes", "continuous", "survival"], default="classes")
    parser.add_argument("--blind", action="store_true", help="do not look for the design")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)
    for effect, title, designs, last in (
        ("none", "No biology", NO_BIOLOGY, "A metabolite claimed"),
        ("real", "A real effect", REAL_EFFECT, "Markers found"),
    ):
        if options.effect not in (None, effect):
            continue
        chosen = [name for name in designs if any(fnmatch(name, one) for one in options.designs)]
        found = {name: trials(name, designs[name], options) for name in chosen}
        found["All"] = [one for own in found.values() for one in own]
        print(f"\n| {title} | Cohorts | {' | '.join(_VERDICTS)} | {last} |\n{'| --- ' * 6}|")
        print(*(row(n, own, designs is REAL_EFFECT) for n, own in found.items() if own), sep="\n")


if __name__ == "__main__":
    main()
