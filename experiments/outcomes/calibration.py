"""False claims and the intervals' coverage for continuous and survival outcomes, on simulated data.

    python -m experiments.outcomes.calibration --scratch DIR [--cohorts N] [--model NAME]

Each cohort has 120 rows, three clinical columns and 40 correlated metabolites. Under `noise` the
outcome is unrelated to all of them, and under `clinical` it follows a clinical column that a third
of the metabolites follow too. A metric's true value is its mean over the cohorts. Results are kept
in the scratch folder, so a second run goes on where the first stopped.
"""

import argparse
import json
import zlib
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.build import build_tables
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.report.answers.told_apart import told_apart
from mmray.report.task import tasks
from mmray.stats.significance import LEVEL
from mmray.store.provenance import provenance
from mmray.store.saved_run import SavedRun
from mmray.study.loading import load_study

ROWS, WIDTH = 120, 40
LAYOUTS = {
    "continuous": ["plain", "skewed", "repeated"],
    "survival": ["plain", "censored", "repeated"],
}
SETTINGS = [
    f"{kind}:{layout}:{truth}"
    for truth in ("noise", "signal", "clinical")
    for kind, layouts in LAYOUTS.items()
    for layout in layouts
]


def simulated(setting: str, number: int) -> dict[str, Any]:
    """Return a study's entry for one cohort. `censored` leaves about a fifth with an event."""
    kind, layout, truth = setting.split(":")
    rng = np.random.default_rng([zlib.crc32(setting.encode()), number])
    subject = np.arange(ROWS) // (3 if layout == "repeated" else 1)

    def drawn(width: int) -> np.ndarray:
        own = rng.normal(size=(2, ROWS, width))
        return 0.9 * own[0, subject] + 0.44 * own[1]

    clinical, logs = drawn(3), 0.8 * drawn(WIDTH) + 0.6 * drawn(8)[:, np.arange(WIDTH) % 8]
    score = {
        "noise": 0 * logs[:, 0],
        "signal": logs[:, :4].sum(axis=1) / 2,
        "clinical": clinical[:, 0],
    }[truth]
    if truth == "clinical":
        logs[:, ::3] += 0.7 * clinical[:, [0]]
    table = pd.DataFrame(np.exp(5 + logs / 2)).add_prefix("m")
    table[["c0", "c1", "c2"]] = clinical
    table = table.assign(id=[f"s{row}" for row in range(ROWS)], subject=subject)
    if kind == "continuous":
        value = score + drawn(1)[:, 0]
        table["y"], outcome = np.exp(0.8 * value) if layout == "skewed" else value, {"value": "y"}
    else:
        due = rng.exponential(100 * np.exp(-score))[
            3 * subject if layout == "repeated" else subject
        ]
        lost = rng.uniform(0, 40 if layout == "censored" else 400, ROWS)[subject]
        table = table.assign(time=np.ceil(np.minimum(due, lost)), event=1 * (due <= lost))
        outcome = {"time": "time", "event": "event", "horizon": 20 if layout == "censored" else 100}
    blocks = {"clinical": {"columns": ["c0", "c1", "c2"]}, "metabolomics": {}}
    return {"table": table, "id": "id", "group": "subject", "outcome": outcome, "blocks": blocks}


def trial(setting: str, number: int, model: str) -> dict[str, Any]:
    study = {
        "cohorts": {"simulated": simulated(setting, number)},
        "models": [model],
        "modalities": ["metabolomics"],
        "analyses": ["summary", "best_model", "permutation", "added_value", "effects", "features"],
        "covariates": ["c0"],
        **dict.fromkeys(["panels", "learning_curve", "final"], False),
    }
    job = prepare(load_study(study))
    tables = build_tables(job, evaluate_serially(job).__getitem__)
    (task,) = tasks(SavedRun(Path(), tables, **provenance(job), values=pd.DataFrame))
    return {
        "yes": told_apart(task).verdict.startswith("Yes"),
        "added value": bool((task["added_value"]["q_value"] <= LEVEL).any()),
        "a metabolite": bool(task["effects"]["differs"].any()),
        "failed": len(task.results.failures),
        "summary": task.rows("summary", model=model)[["mean", "ci_low", "ci_high"]].to_dict("list"),
    }


def summarised(trials: list[dict[str, Any]]) -> dict[str, Any]:
    mean, low, high = np.array([list(one["summary"].values()) for one in trials]).swapaxes(0, 1)
    truth = np.nanmean(mean, axis=0)
    covered = np.mean((low <= truth) & (truth <= high), axis=0)
    claims = pd.DataFrame(trials).drop(columns="summary").mean().to_dict()
    lead = {"cohorts": len(trials), "true score": truth[0], "covered": covered[0]}
    return lead | {"least covered": covered.min()} | claims


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--model", default="ensemble")
    parser.add_argument("--settings", default="*", help="such as 'survival:*:noise'")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)
    rows = {}
    for setting in (one for one in SETTINGS if fnmatch(one, options.settings)):
        path = options.scratch / f"{options.model} {setting.replace(':', ' ')}.jsonl"
        path.touch()
        for number in range(len(path.read_text().splitlines()), options.cohorts):
            with path.open("a") as file:
                print(json.dumps(trial(setting, number, options.model)), file=file)
        rows[setting] = summarised(list(map(json.loads, path.read_text().splitlines())))
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
