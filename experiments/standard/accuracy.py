"""Mean test AUC of the standard protocol's `ensemble`, beside a script's six models.

    python -m experiments.standard.accuracy [SET|COHORT...] [--script] [--autogluon PYTHON]

The sets `published` and `tidy` served in the design, and `aside` did not. The splits are
scikit-learn's ten of seed 0 over each file's rows, or mmray's where rows come in groups. Times are
CPU seconds for one fit, with its inner folds, and its prediction.
"""

import argparse
import json
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit

from experiments.benchmarks.harness import SCRIPT
from experiments.standard.cohorts import SETS, TASKS, file_order, metabolite_job
from mmray.common.arrays import Array
from mmray.design.job import Job
from mmray.design.task import Task
from mmray.evaluation.refit import refit
from mmray.stats.folds import holdout

Peer = Callable[[Array, Array, Array], dict[str, Array]]
"""Training rows, their labels and test rows, to each of its models' scores for the test rows."""


def splits_of(name: str, job: Job, task: Task, count: int, seed: int) -> list[tuple[Array, Array]]:
    if task.groups is not None:
        rng = np.random.default_rng(seed)
        return [holdout(task.y, task.groups, 0.3, rng) for _ in range(count)]
    order = file_order(job, task.ids)
    # scikit-learn's splits depend on how the classes sort: by name in a tidy file.
    classes = task.y if name in TASKS else np.array(task.outcome.outputs)[task.y]
    drawn = StratifiedShuffleSplit(count, test_size=0.3, random_state=seed)
    return [(order[train], order[test]) for train, test in drawn.split(order, classes[order])]


def autogluon(python: str) -> Peer:
    command = [python, Path(__file__).with_name("autogluon_fit.py")]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def fit(X: Array, y: Array, test: Array) -> dict[str, Array]:
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "split.npz"), X=X, y=y, test=test)
            print(path, file=process.stdin, flush=True)
            return {"AutoGluon": json.loads(process.stdout.readline())["scores"]}

    return fit


def measured(name: str, peers: list[Peer], splits: int, seed: int) -> Iterator[dict[str, float]]:
    """Yield each split's figures."""
    job = metabolite_job(name)
    [task], matrix = job.tasks.values(), job.matrices["cohort"]
    data = task.dataset(matrix)
    for number, (fitted, scored) in enumerate(splits_of(name, job, task, splits, seed)):
        train, test = data.rows(fitted), data.rows(scored)
        start = time.process_time()
        model = refit(replace(job.series[-1], seed=number), task.subset(name, fitted), matrix)
        scores = {"ensemble": model.predictions(test.X)[:, 1]}
        figures = {"seconds": time.process_time() - start}
        figures["Brier"] = brier_score_loss(test.y, scores["ensemble"])
        for peer in peers:
            start = time.process_time()
            scores |= peer(train.X, train.y, test.X)
            if "all six" in scores:
                figures.setdefault("script's seconds", time.process_time() - start)
        yield {model: roc_auc_score(test.y, score) for model, score in scores.items()} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), metavar="SET|COHORT")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    parser.add_argument("--script", action="store_true", help="add the script's six models")
    parser.add_argument("--autogluon", metavar="PYTHON", help="an interpreter that has AutoGluon")
    options = parser.parse_args()
    peers = [runpy.run_path(str(SCRIPT))["six"]] if options.script else []
    peers += [autogluon(options.autogluon)] if options.autogluon else []

    next(measured("cachexia", peers, 1, 0))  # Imports and compiling are left out of the times.
    means = {
        (set_, name): pd.DataFrame(measured(name, peers, options.splits, options.seed)).mean()
        for set_ in options.sets
        for name in SETS.get(set_, [set_])
    }
    table = pd.DataFrame(means).T
    print(table.round(4).to_string())
    sets = pd.concat([table.droplevel(1), table.set_axis(["all"] * len(table))])
    print(sets.groupby(level=0, sort=False).mean().round(4).to_string())
    if options.script:
        lead = (sets["ensemble"] - sets["all six"]).groupby(level=0, sort=False)
        print("The lead over all six:", lead.agg(["mean", "sem"]).round(4), sep="\n")


if __name__ == "__main__":
    main()
