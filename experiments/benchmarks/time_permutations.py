"""1,000 label permutations of tuned PLS-DA over ten splits, on a simulated 130 x 120 cohort.

Every contender autoscales within the training rows and picks 1-5 components by 3-fold AUC.
`PERMUTATIONS=50` in the environment gives a short trial, in which start-up weighs far more.
"""

import contextlib
import io
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from ikpls.fast_cross_validation.numpy import PLS as FastValidation
from ikpls.numpy import PLS
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    StratifiedShuffleSplit,
    permutation_test_score,
)
from threadpoolctl import threadpool_limits

from experiments.benchmarks.harness import Comparison, best_time, time_command
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.arrays import Array, Columns
from mmray.fitting.trainer import Trainer
from mmray.outcomes.class_metrics import auc
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import Split, holdout
from mmray.study.recipe import Recipe, Search

PERMUTATIONS = int(os.environ.get("PERMUTATIONS", "1000"))
SAMPLE = 100
COMPONENTS = [1, 2, 3, 4, 5]
JOB = f"{PERMUTATIONS:,} permutations of tuned PLS-DA, 10 splits, 130 x 120"


def run() -> Iterator[Comparison]:
    yield fitting()
    yield whole_command()


def cohort() -> tuple[pd.DataFrame, Array]:
    table = simulate(130, 120, missing=0)
    features = np.log(table.drop(columns=["id", "label", *CLINICAL]))
    return features, (table["label"] == "case").to_numpy(np.int64)


def fitting() -> Comparison:
    """One core each, in turns, so that both meet the same load. ikpls runs its faster algorithm."""
    features, y = cohort()
    X, columns = np.ascontiguousarray(features), Columns.of(list(features))
    recipe = Recipe(
        estimator="mmray.models.plsda.PLSDA", search=Search(space={"n_components": COMPONENTS})
    )
    trainer, rng = Trainer(recipe, columns), np.random.default_rng(0)

    def ours(y: Array, split: Split) -> Array:
        train = Dataset(X[split.train], y[split.train], Classes(("control", "case")), columns)
        return trainer.fit(train, 0).predictions(X[split.test])[:, 1]

    contenders = [
        ours,
        lambda y, split: _ikpls(X, y, split, 1),
        lambda y, split: _ikpls(X, y, split, 2),
    ]
    seconds = np.zeros((PERMUTATIONS + 1, len(contenders)))
    with threadpool_limits(1), contextlib.redirect_stdout(io.StringIO()):
        for permutation in range(PERMUTATIONS + 1):
            labels = rng.permutation(y)
            splits = [holdout(labels, None, 0.3, rng) for _ in range(10)]
            for position, contender in enumerate(contenders):
                start = time.perf_counter()
                for split in splits:
                    contender(labels, split)
                seconds[permutation, position] = time.perf_counter() - start
    mine, *theirs = seconds[1:].sum(axis=0)  # The first round compiles and imports.
    note = f"one core; algorithm {np.argmin(theirs) + 1}"
    return Comparison(f"{JOB}: fitting", "ikpls' fast cross-validation", mine, min(theirs), 2, note)


def _ikpls(X: Array, y: Array, split: Split, algorithm: int) -> Array:
    train, labels = X[split.train], y[split.train].astype(float)
    folds = np.argsort(np.argsort(labels, kind="stable")) % 3
    merits = FastValidation(algorithm, ddof=1).cross_validate(
        train,
        labels,
        max(COMPONENTS),
        folds,
        lambda truth, fitted: [auc(scores[:, 0], truth[:, 0] > 0.5) for scores in fitted],
        n_jobs=1,
        verbose=0,
    )
    count = int(np.sum(list(merits.values()), axis=0).argmax()) + 1
    model = PLS(algorithm, ddof=1)
    model.fit(train, labels, count)
    return model.predict(X[split.test], n_components=count)


def whole_command() -> Comparison:
    """`mmray run`, from start-up to the written report, against scikit-learn's call alone."""
    features, y = cohort()
    search = GridSearchCV(
        PLSRegression(),
        {"n_components": COMPONENTS},
        scoring=make_scorer(roc_auc_score),
        cv=StratifiedKFold(3),
    )
    splits = StratifiedShuffleSplit(10, test_size=0.3, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        features.assign(label=np.where(y, "case", "control")).to_csv(
            folder / "table.csv", index_label="id"
        )
        seconds = [_command(folder, count) for count in (19, PERMUTATIONS)][-1]  # Compiles first.
    test = partial(permutation_test_score, search, features.to_numpy(), y, cv=splits, n_jobs=2)
    test(n_permutations=2)  # Starts joblib's workers.
    few, more = (best_time(partial(test, n_permutations=count), 1) for count in (2, 2 + SAMPLE))
    peer_seconds = few + (more - few) * (PERMUTATIONS - 2) / SAMPLE
    note = f"two cores; peer timed on {SAMPLE} permutations"
    return Comparison(
        f"{JOB}: whole command", "permutation_test_score", seconds, peer_seconds, 20, note
    )


def _command(folder: Path, permutations: int) -> float:
    study = {
        "protocol": "multimodal",
        "cohorts": {"simulated": {"table": "table.csv", "id": "id", "label": "label"}},
        "models": ["plsda"],
        "splits": {"repeats": 10, "test_size": 0.3},
        "permutations": permutations,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    mmray = Path(sys.executable).with_name("mmray")
    out = folder / f"out{permutations}"
    return time_command([mmray, "run", folder / "study.yaml", "--out", out, "--cpus", "2"])[0]
