"""Continuous and survival outcomes: single fits against the libraries', and the default command
against that for classes on a table of the same shape."""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import ElasticNetCV
from sksurv.ensemble import ExtraSurvivalTrees
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.svm import FastKernelSurvivalSVM
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

import mmray
from experiments.benchmarks.harness import Comparison, steady_time, time_command
from mmray.cohorts.simulate import CLINICAL
from mmray.fitting.trainer import build_model
from mmray.study.recipes import RecipeBook

SHAPES = [(150, 50), (200, 500), (700, 200)]
COMMAND_SHAPES = [(200, 1000), (600, 1000)]
_TREES = {"n_estimators": 100, "max_features": 0.3}
PEERS = {
    "continuous": {
        "pls": PLSRegression(2, scale=False),
        "gaussian_process": GaussianProcessRegressor(kernels.RBF(10) + kernels.WhiteKernel()),
        "elastic_net": ElasticNetCV(alphas=20, cv=3),
        "extra_trees": ExtraTreesRegressor(min_samples_leaf=3, **_TREES),
    },
    "survival": {
        "cox": CoxPHSurvivalAnalysis(0.1, ties="efron"),
        "ridge_cox": CoxPHSurvivalAnalysis(100),
        "elastic_net_cox": CoxnetSurvivalAnalysis(n_alphas=20, alpha_min_ratio=0.1),
        "kernel_cox": FastKernelSurvivalSVM(kernel="rbf"),
        "survival_forest": ExtraSurvivalTrees(min_samples_leaf=5, low_memory=True, **_TREES),
    },
}
OPTIONS = {
    "classes": ["--label", "label", "--ignore", "value,time,event"],
    "continuous": ["--value", "value", "--ignore", "label,time,event"],
    "survival": ["--time", "time", "--event", "event", "--ignore", "label,value"],
}


def outcomes(score: np.ndarray) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    due, lost = np.ceil(rng.exponential(100 * np.exp(-score))), rng.integers(1, 400, len(score))
    times = {"time": np.minimum(due, lost), "event": 1 * (due <= lost)}
    return {"value": score + rng.normal(size=len(score))} | times


def fits() -> Iterator[Comparison]:
    for rows, width in SHAPES:
        every = np.random.default_rng(1).normal(size=(rows, width))
        value, time, event = outcomes(every[:, :4].sum(axis=1) / 2).values()
        ys = {
            "continuous": (value, value),
            "survival": (np.column_stack([time, event]), Surv.from_arrays(event, time)),
        }
        for kind, peers in PEERS.items():
            for name, peer in peers.items():
                X = every[:, :8].copy() if name == "cox" else every
                ours = build_model(RecipeBook([], kind).recipes(name)[name]).fit(X, ys[kind][0])
                pairs = zip((ours, peer), ys[kind], strict=True)
                times = [steady_time(partial(model.fit, X, y)) for model, y in pairs]
                yield Comparison(f"`{name}`, {rows} x {X.shape[1]}", type(peer).__name__, *times, 2)


def commands(folder: Path) -> Iterator[Comparison]:
    for rows, width in [(40, 10), *COMMAND_SHAPES]:  # The first only compiles.
        table, file = mmray.simulate(rows, width), folder / f"{rows}.csv"
        table.assign(**outcomes(1.5 * (table["label"] == "case").to_numpy())).to_csv(
            file, index=False
        )
        run = [sys.executable, "-m", "mmray", "run", file, "--clinical", ",".join(CLINICAL)]
        seconds = {
            kind: time_command([*run, *options, "--out", folder / f"{kind} {rows}"])[0]
            for kind, options in OPTIONS.items()
        }
        for kind in PEERS if (rows, width) in COMMAND_SHAPES else ():
            job = f"Default run, {kind}, {rows} x {width:,}"
            yield Comparison(job, "The same for classes", seconds[kind], seconds["classes"], 0.67)


def run() -> Iterator[Comparison]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield from fits()
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
