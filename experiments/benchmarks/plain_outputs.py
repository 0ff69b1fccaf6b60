"""What a plain script does in place of `mmray report` and `mmray predict`. It prints its seconds.

python -m experiments.benchmarks.plain_outputs report|predict RESULTS TABLE
"""

import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mmray
from experiments.standard.plain import case_scores


def report(results, table):
    """The workbook alone, by pandas: no page and no figure."""
    tables = mmray.load(results).tables

    def write():
        with pd.ExcelWriter(results.with_name("plain.xlsx"), engine="xlsxwriter") as book:
            for name, frame in tables.items():
                frame[:1_048_575].to_excel(book, sheet_name=name[:31], index=False)

    return write


def predict(results, table):
    """A kernel model, a linear one and a forest, as the ensemble has, saved by joblib."""
    frame, saved = pd.read_parquet(table), results.with_name("plain.joblib")
    names = frame.columns[2:]
    scaler = StandardScaler().fit(np.log(frame[names].to_numpy()))
    X = scaler.transform(np.log(frame[names].to_numpy()))
    models = SVC(), LogisticRegression(), RandomForestClassifier(200, n_jobs=2)
    fitted = [model.fit(X, frame["label"] == "case") for model in models]
    joblib.dump((names, scaler, fitted), saved)

    def score():
        (names, scaler, fitted), new = joblib.load(saved), pd.read_parquet(table)
        X = scaler.transform(np.log(new[names].to_numpy()))
        scores = np.transpose([case_scores(model, X) for model in fitted])
        pd.DataFrame(scores, new["id"]).to_csv(results.with_name("plain.csv"))

    return score


if __name__ == "__main__":
    job = {"report": report, "predict": predict}[sys.argv[1]](*map(Path, sys.argv[2:4]))
    print("ready", flush=True)
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)
