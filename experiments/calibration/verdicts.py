"""What the first screen says of simulated study designs, given only the label.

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

from experiments.calibration.designs import MARKERS, NO_BIOLOGY, REAL_EFFECT, Draw
from mmray.analysis.build import build_tables
from mmray.analysis.registry import ANALYSES
from mmray.analysis.run import TaskRun
from mmray.api import checked_job
from mmray.common.findings import WHOLLY_CONFOUNDED
from mmray.design.job import Job
from mmray.evaluation.serial import evaluate_serially
from mmray.report.answers import answers
from mmray.results import Results
from mmray.stats.signal import block_evidence
from mmray.stats.significance import permutation_p
from mmray.store.provenance import cohort_values, provenance

_VERDICTS = {"Yes": "Yes", "Cannot tell": "Cannot", "Only in level": "Only"}
_BLIND = {"group": "none", "batch": "none", "dilution": "none"}


def with_outcome(table: pd.DataFrame, kind: str, rng: np.random.Generator) -> dict:
    """Return a cohort. Other outcomes than classes are a number or a hazard that is higher in the
    cases, by three standard deviations or eight times."""
    if kind == "classes":
        return {"table": table, "label": "Class"}
    is_case = table.pop("Class") == "case"
    if kind == "continuous":
        value = 3 * is_case + rng.normal(size=len(table))
        return {"table": table.assign(HbA1c=value), "outcome": {"value": "HbA1c"}}
    time = rng.exponential(np.where(is_case, 1, 8))
    table = table.assign(Years=time.clip(max=6), Died=1 * (time < 6))
    return {"table": table, "outcome": {"time": "Years", "event": "Died"}}


def trial(name: str, draw: Draw, number: int, kind: str, blind: bool, screen: bool) -> dict:
    """Return the verdict of the default study, without the analyses that it does not rest on."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), number])
    cohort = with_outcome(draw(rng), kind, rng) | (_BLIND if blind else {})
    analyses = ["summary", "permutation", "best_model"]
    unused = dict.fromkeys(["panels", "learning_curve", "final"], False)
    job = checked_job({"cohorts": {"simulated": cohort}, "analyses": analyses} | unused)
    run = TaskRun.of(job, *job.tasks.values(), {}.__getitem__)
    verdict = (screen and _without_fits(run)) or _with_fits(job)
    effects = ANALYSES["effects"].build(run)["effects"]
    claimed = set(effects["feature"][effects["differs"]])
    real = {f"met_{n}" for n in range(MARKERS)} if draw in REAL_EFFECT.values() else set()
    return {"verdict": verdict, "true": len(claimed & real), "false": len(claimed - real)}


def _with_fits(job: Job) -> str:
    tables = build_tables(job, evaluate_serially(job).__getitem__)
    values = {key: cohort_values(one) for key, one in job.cohorts.items()}
    (said,) = answers(Results(Path(), tables, **provenance(job), values=values.get)).values()
    return said[0].verdict


def _without_fits(run: TaskRun) -> str | None:
    """Return the verdict where no fit could make it a Yes, as the signal test fails."""
    if run.task.no_claim:
        return "Cannot tell" if run.task.no_claim.code == WHOLLY_CONFOUNDED else "Only"
    evidence = block_evidence(run.views[0], run.permuted_targets)
    return "No signal" if permutation_p(evidence[0], evidence[1:]) > 0.1 else None


def trials(name: str, draw: Draw, options: argparse.Namespace) -> list[dict]:
    setting = options.kind, options.blind, options.screen
    path = options.scratch / f"{zlib.crc32(repr([name, setting]).encode()):08x}.jsonl"
    found = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    for number in range(len(found), options.cohorts):
        found.append(trial(name, draw, number, *setting))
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
    parser.add_argument("--designs", default="*", help="such as 'Dilution*'")
    parser.add_argument("--kind", choices=["classes", "continuous", "survival"], default="classes")
    parser.add_argument("--screen", action="store_true", help="fit only where a Yes is possible")
    parser.add_argument("--blind", action="store_true", help="do not look for the design")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)
    for title, designs, last in (
        ("No biology", NO_BIOLOGY, "A metabolite claimed"),
        ("A real effect", REAL_EFFECT, "Markers found"),
    ):
        chosen = [name for name in designs if fnmatch(name, options.designs)]
        found = {name: trials(name, designs[name], options) for name in chosen}
        found["All"] = [one for own in found.values() for one in own]
        print(f"\n| {title} | Cohorts | {' | '.join(_VERDICTS)} | {last} |\n{'| --- ' * 6}|")
        print(*(row(n, own, designs is REAL_EFFECT) for n, own in found.items() if own), sep="\n")


if __name__ == "__main__":
    main()
