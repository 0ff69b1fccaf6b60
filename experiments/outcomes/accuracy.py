"""Mean test R² and C-index of the standard protocol's models on the cohorts of the other outcomes.

    python -m experiments.outcomes.accuracy continuous|survival [--seed N] [--clinical]

Seed 0 gives the splits of the reference scores in the shared DATA.md. Without `--clinical` the
models read the features alone, as the reference's do. `seconds` is the processor time of one fit
of the ensemble, with its inner folds.
"""

import argparse
import os
import time
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from experiments.standard.cohorts import job_of
from mmray.design.job import Job
from mmray.evaluation.refit import refit

SHARED = Path(os.environ.get("MMRAY_DATA", Path(__file__).parents[3] / "shared"))
OUTCOMES = {"continuous": {"value": "y"}, "survival": {"time": "time", "event": "event"}}


def cohort_job(kind: str, table: pd.DataFrame, with_clinical: bool = False) -> Job:
    """Return a job whose last series is the ensemble on all the columns that it may read."""
    clinical = [name for name in table if name.startswith("clin_") and name != "clin_subject"]
    section = {"table": table, "id": "id", "outcome": OUTCOMES[kind]}
    if "clin_subject" in table:
        section["group"] = "clin_subject"
    if with_clinical and clinical:
        return job_of(section | {"blocks": {"clinical": {"columns": clinical}, "metabolomics": {}}})
    return job_of(section | {"ignore": clinical})


def scores(kind: str, file: Path, seed: int, with_clinical: bool) -> pd.Series:
    table = pd.read_csv(file, dtype={"id": str})
    job = cohort_job(kind, table, with_clinical)
    (task,), series, matrix = job.tasks.values(), job.series[-1], job.matrices["cohort"]
    order = task.ids.searchsorted(table["id"].to_numpy(str))
    groups, rows = table.get("clin_subject", table.index), []
    for train, test in GroupShuffleSplit(10, test_size=0.3, random_state=seed).split(
        order, groups=groups
    ):
        start = time.process_time()
        fitted = refit(series, task.subset(task.name, order[train]), matrix)
        seconds = time.process_time() - start
        new = task.dataset(matrix, series.modality).rows(order[test])
        models = {"ensemble": fitted} | ({} if with_clinical else fitted.members)
        found = {name: model.predictions(new.X) for name, model in models.items()}
        own = {name: task.outcome.scores(new.y, p, p > 0)[0] for name, p in found.items()}
        rows.append(own | {"seconds": seconds})
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=list(OUTCOMES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clinical", action="store_true")
    options = parser.parse_args()
    files = sorted((SHARED / "tidy" / options.kind).glob("*.csv"))
    table = pd.DataFrame(
        {file.stem: scores(options.kind, file, options.seed, options.clinical) for file in files}
    ).T
    table.loc["Mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
