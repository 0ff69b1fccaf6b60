"""Mean test AUC of the standard protocol's `ensemble`, beside other people's pipelines.

    python -m experiments.standard.accuracy reference|fresh|held_out [--plain]
    python -m experiments.standard.accuracy reference --splits 4 --autogluon PYTHON

`reference` is the design cohorts on scikit-learn's splits of seed 0 over each file's rows, `fresh`
the same cohorts on other splits, and `held_out` the cohorts that took no part in the design.
Times are CPU seconds for one fit, with its inner folds, and its prediction.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit

from experiments.standard.cohorts import DESIGN, HELD_OUT, LOGGED, file_order, metabolite_job
from experiments.standard.plain import plain_scores
from mmray.common.arrays import Array
from mmray.design.job import Job
from mmray.design.task import Task
from mmray.final.refit import refit
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import holdout

FRESH_SEED = 2027


def splits_of(job: Job, task: Task, design: str, count: int) -> list[tuple[Array, Array]]:
    if design != "reference":
        rng = np.random.default_rng(FRESH_SEED)
        return [holdout(task.y, task.groups, 0.3, rng) for _ in range(count)]
    order = file_order(job, task.ids)
    drawn = StratifiedShuffleSplit(10, test_size=0.3, random_state=0).split(order, task.y[order])
    return [(order[train], order[test]) for train, test in drawn][:count]


def ours(job: Job, train: Task, test: Array, seed: int) -> tuple[dict[str, Array], float]:
    start = time.process_time()
    fitted = refit(replace(job.series[-1], seed=seed), train, job.matrices["cohort"])
    scores = {"ensemble": fitted.predictions(test)[:, 1]}
    seconds = time.process_time() - start
    for name, member in fitted.members.items():
        if name in job.study.recipes:  # Not those that read one block of several.
            scores[name] = member.predictions(test)[:, 1]
    return scores, seconds


def autogluon(python: str) -> Callable[[Dataset, Array], dict]:
    command = [python, Path(__file__).with_name("autogluon_fit.py")]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def fit(train: Dataset, test: Array) -> dict:
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "split.npz"), X=train.X, y=train.y, test=test)
            print(path, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

    return fit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=["reference", "fresh", "held_out"])
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--plain", action="store_true", help="add the scikit-learn pipelines")
    parser.add_argument("--autogluon", metavar="PYTHON", help="an interpreter that has AutoGluon")
    options = parser.parse_args()
    peer = autogluon(options.autogluon) if options.autogluon else None

    rows = {}
    for name in HELD_OUT if options.design == "held_out" else DESIGN:
        job = metabolite_job(name)
        task = job.tasks["cohort", name]
        data = task.dataset(job.matrices["cohort"])
        if not rows:  # Imports and compiling are left out of both sides' times.
            ours(job, task.subset(name, np.arange(0, len(task.y), 3)), data.X, 0)
            if peer:
                peer(data.rows(np.arange(60)), data.X)
        for seed, (fitted, scored) in enumerate(
            splits_of(job, task, options.design, options.splits)
        ):
            train, test = data.rows(fitted), data.rows(scored)
            scores, seconds = ours(job, task.subset(name, fitted), test.X, seed)
            times = {"seconds": seconds}
            if options.plain:
                start = time.process_time()
                scores |= plain_scores(train, test.X, name in LOGGED)
                times["six seconds"] = time.process_time() - start
            if peer:
                answer = peer(train, test.X)
                scores["AutoGluon"], times["AutoGluon seconds"] = (
                    answer["scores"],
                    answer["seconds"],
                )
            rows[name, seed] = {m: roc_auc_score(test.y, s) for m, s in scores.items()} | times
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()
    table.loc["Mean"] = table.mean(skipna=False)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
