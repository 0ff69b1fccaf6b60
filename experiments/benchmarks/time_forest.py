"""RandomForest against R's ranger and scikit-learn, on one thread and simulated rows."""

import subprocess
import tempfile
from collections.abc import Iterator
from math import isqrt
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from experiments.benchmarks.harness import SHAPES, Comparison, best_time
from mmray.common.arrays import Array
from mmray.models import RandomForest

# ranger's quickest path: a matrix, no formula, no out-of-bag error. R's start-up is not timed.
RANGER = """
arguments <- commandArgs(TRUE); sizes <- as.integer(arguments[-1])
rows <- sizes[1]; features <- sizes[2]
table <- matrix(readBin(arguments[1], "double", 2 * rows * (features + 1)), 2 * rows, byrow = TRUE)
colnames(table) <- paste0("x", 0:features)
x <- table[1:rows, -1]; y <- factor(table[1:rows, 1]); new <- table[-(1:rows), -1]
grow <- function(...) ranger::ranger(
  x = x, y = y, num.trees = sizes[3], mtry = sizes[4], num.threads = 1, verbose = FALSE, ...)
best <- function(job) min(replicate(sizes[5], {
  start <- Sys.time(); job(); as.numeric(Sys.time() - start, units = "secs")}))
forest <- grow(oob.error = FALSE)
votes <- predict(forest, new, predict.all = TRUE, num.threads = 1)$predictions
cat(best(function() grow(oob.error = FALSE)),
    best(function() predict(forest, new, num.threads = 1)),
    if (sizes[6]) best(function() grow(importance = "permutation")) else NaN, rowMeans(votes))
"""
MAIN = [(100, 14), (130, 120), (700, 190)]


def run() -> Iterator[Comparison]:
    for shape in MAIN:
        yield from compare(shape, 500, whole=True)
    for shape in MAIN:
        yield from compare(shape, 50 if shape[0] > 500 else 500, noise=True)
    for shape in SHAPES.values():
        yield from compare(shape, 20 if shape[0] > 5000 else 500)


def compare(
    shape: tuple[int, int], trees: int, noise: bool = False, whole: bool = False
) -> Iterator[Comparison]:
    """With `noise`, labels are random and every feature is tried, as in a permuted search."""
    (rows, features), rng = shape, np.random.default_rng(0)
    y = np.arange(2 * rows) % 2
    X = rng.normal(size=(2 * rows, features))
    X[:, : max(5, features // 50)] += 0 if noise else 0.7 * y[:, None]
    tried, repeats = features if noise else isqrt(features), 7 if rows * features < 20_000 else 2
    peer = ranger(X, y, [rows, features, trees, tried, repeats, whole])
    model = RandomForest(trees, max_features=tried, random_state=0)
    seconds = best_time(lambda: model.fit(X[:rows], y[:rows]), repeats + 1)
    scores = model.predict_proba(X[rows:])[:, 1], peer[3:]
    note = "AUC {:.3f} and {:.3f}".format(*(roc_auc_score(y[rows:], s) for s in scores))
    job = f"{trees} trees, {rows:,} x {features:,}{', noise, all features' * noise}"
    yield Comparison(f"Fit {job}", "ranger", seconds, peer[0], 3 if whole else 2, note)
    if not noise:
        predicting = best_time(lambda: model.predict(X[rows:]), repeats)
        yield Comparison(f"Predict {job}", "ranger", predicting, peer[1], 2)
    if whole:
        explaining = best_time(lambda: model.fit(X[:rows], y[:rows]).importance(), repeats)
        yield Comparison(f"Fit with importance {job}", "ranger", explaining, peer[2], 2)
        plain = best_time(lambda: RandomForestClassifier(trees).fit(X[:rows], y[:rows]), 1)
        yield Comparison(f"Fit {job}", "scikit-learn", seconds, plain, 20)


def ranger(X: Array, y: Array, sizes: list[int]) -> Array:
    """Seconds to fit, to predict and to fit with importance; then a score per held-out row."""
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "forest.R"), Path(folder, "table")
        script.write_text(RANGER)
        np.column_stack([y, X]).tofile(table)
        command = ["Rscript", script, table, *(str(int(size)) for size in sizes)]
        return np.array(subprocess.check_output(command, text=True).split(), float)
