"""The lupus study as a plain script: scikit-learn, Keras and shap, spread over the cores by joblib.

    python -m experiments.benchmarks.plain_multimodal --out DIR [--splits 1 --epochs 2]

Writes scores.csv (modality, model, split, auc, train_auc, seconds) and importances.csv. It takes
the cheaper road wherever a careful user would: Grad-CAM is batched, and the forest's permutation
importance is scikit-learn's on the training rows, as it has none out of bag.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from experiments.benchmarks.harness import SHARED

LUPUS = SHARED / "cohorts" / "lupus"
MODALITIES = {"clinical": slice(0, 7), "metabolomics": slice(7, 14), "combined": slice(0, 14)}
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def plsda(X, y, X_test, y_test, epochs):
    grid = {"n_components": range(1, 6)}
    search = GridSearchCV(PLSRegression(), grid, scoring=make_scorer(roc_auc_score), cv=FOLDS)
    pls = search.fit(X, y).best_estimator_
    explained = (pls.x_scores_**2).sum(axis=0) * pls.y_loadings_[0] ** 2
    vip = np.sqrt(X.shape[1] * pls.x_weights_**2 @ explained / explained.sum())
    return pls.predict(X), pls.predict(X_test), {"train": vip}


def random_forest(X, y, X_test, y_test, epochs):
    X, X_test, p = np.log2(X), np.log2(X_test), X.shape[1]
    grid = {"max_features": [2, (2 + p) // 2, p]}
    forest = RandomForestClassifier(500, random_state=0)
    forest = GridSearchCV(forest, grid, scoring="roc_auc", cv=FOLDS).fit(X, y).best_estimator_
    drop = permutation_importance(forest, X, y, n_repeats=1, random_state=0).importances_mean
    return forest.predict_proba(X)[:, 1], forest.predict_proba(X_test)[:, 1], {"train": drop}


def network(build, explain, X, y, X_test, y_test, epochs):
    from experiments.benchmarks import keras_networks as nets

    X, X_test = np.log2(X), np.log2(X_test)
    model = nets.fitted(build(X.shape[1], 2), X, y, epochs)
    parts = {"train": (X, y), "test": (X_test, y_test)}
    scores = [model(nets.shaped(model, rows)).numpy()[:, 1] for rows, _ in parts.values()]
    return *scores, {part: np.abs(explain(model, X, *rows)).mean(0) for part, rows in parts.items()}


def cnn1d(*job):
    from experiments.benchmarks.keras_networks import cnn1d, shap_values

    return network(cnn1d, lambda model, train, X, y: shap_values(model, train, X)[..., 1], *job)


def cnn2d(*job):
    from experiments.benchmarks.keras_networks import cnn2d, grad_cam

    return network(cnn2d, lambda model, train, X, y: grad_cam(model, X, y), *job)


def evaluate(table, model, modality, split, test_ids, epochs):
    start = time.perf_counter()
    features = table.drop(columns="Class").iloc[:, MODALITIES[modality]]
    X, y = features.to_numpy(float), (table["Class"] == "LN").to_numpy(int)
    test = table.index.isin(test_ids)
    fitted, predicted, importances = model(X[~test], y[~test], X[test], y[test], epochs)
    cell = {"modality": modality, "model": model.__name__, "split": split}
    aucs = {"auc": roc_auc_score(y[test], predicted), "train_auc": roc_auc_score(y[~test], fitted)}
    tables = [
        pd.DataFrame(cell | {"part": part, "feature": features.columns, "importance": values})
        for part, values in importances.items()
    ]
    return cell | aucs | {"seconds": time.perf_counter() - start}, pd.concat(tables)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()

    table = pd.read_csv(LUPUS / "ex_input.csv", index_col="Index")
    lines = (LUPUS / "TestList_biclass.txt").read_text().strip().splitlines()[: options.splits]
    tests = [[int(n) for n in line.split(":")[1].split(",")] for line in lines]
    cells = product((cnn1d, cnn2d, random_forest, plsda), MODALITIES, enumerate(tests))
    results = Parallel(options.jobs)(
        delayed(evaluate)(table, model, modality, split, ids, options.epochs)
        for model, modality, (split, ids) in cells
    )

    options.out.mkdir(parents=True, exist_ok=True)
    scores, importances = pd.DataFrame(r[0] for r in results), pd.concat(r[1] for r in results)
    series = ["modality", "model", "part"]
    importances["rank"] = importances.groupby([*series, "split"]).importance.rank(ascending=False)
    products = importances.groupby([*series, "feature"])["rank"].agg(gmean)
    scores.to_csv(options.out / "scores.csv", index=False)
    importances.to_csv(options.out / "importances.csv", index=False)
    products.to_csv(options.out / "rank_products.csv")
    print(scores.pivot_table("auc", "model", "modality").round(3))


if __name__ == "__main__":
    main()
