"""The power of the signal test, beside that of refitting `ensemble` under permuted labels.

    python -m experiments.calibration.signal_power [COHORTS]

Refitting rejects where the mean test AUC is above 95% of those under permuted labels. Cohorts of
one width share these, one from each, which stands for many permutations of every cohort.
"""

import sys

import numpy as np
import pandas as pd

from mmray.analysis.registry import ANALYSES
from mmray.analysis.run import TaskRun
from mmray.api import checked_job
from mmray.common.arrays import Array
from mmray.evaluation.serial import evaluate_serially
from mmray.stats.significance import LEVEL

ROWS, PATHWAYS = 80, 30
WIDTHS = {
    "One marker": 300,
    "Five markers": 300,
    "Sixty small effects": 300,
    "Five markers under dilution": 300,
    "Two markers among ten": 10,
    "A difference in spread": 10,
    "An interaction": 10,
}


def simulated(signal: str, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return logarithms that correlate by 0.3 within pathways, and the labels."""
    y, width = np.arange(ROWS) % 2, WIDTHS[signal]
    shared = rng.normal(size=(ROWS, PATHWAYS))[:, np.arange(width) % PATHWAYS]
    X, case = np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=(ROWS, width)), y[:, None]
    if signal == "One marker":
        X[:, :1] += 0.9 * case
    elif signal.startswith("Five"):
        X[:, :5] += 0.6 * case
        X += ("dilution" in signal) * 1.5 * rng.normal(size=(ROWS, 1))
    elif signal.startswith("Sixty"):
        X[:, :60] += 0.2 * case * rng.choice([-1, 1], 60)
    elif signal.startswith("Two"):
        X[:, :2] += 0.5 * case
    elif signal.endswith("spread"):
        X[:, :2] *= 1 + 0.7 * case
    else:
        X[:, 1] = 0.45 * (2 * y - 1) * X[:, 0] + 0.9 * X[:, 1]
    return X, y


def tested(X: Array, y: Array) -> tuple[float, float]:
    """Return the ensemble's mean test AUC, and the signal test's p-value."""
    table = pd.DataFrame(np.exp(8 + 0.5 * X)).add_prefix("m")
    table = table.assign(id=[f"s{row}" for row in range(ROWS)], label=np.array(["no", "yes"])[y])
    bare = {"explain": False, "member_settings": {"explain": False}}
    study = {
        "cohorts": {"simulated": {"table": table, "id": "id", "label": "label"}},
        "models": ["ensemble"],
        "model_settings": {"ensemble": bare},
        **{"panels": False, "learning_curve": False, "final": False},
    }
    job = checked_job(study)
    job.series = job.series[-1:]
    run = TaskRun.of(job, next(iter(job.tasks.values())), evaluate_serially(job).__getitem__)
    test = ANALYSES["permutation"].build(run)["permutation"].iloc[0]
    return test["observed"], test["p_value"]


def main(cohorts: int = 100) -> None:
    rows = []
    for number, signal in enumerate(WIDTHS):
        for seed in range(cohorts):
            X, y = simulated(signal, rng := np.random.default_rng([number, seed]))
            rows.append((signal, WIDTHS[signal], *tested(X, y), *tested(X, rng.permutation(y))))
    found = pd.DataFrame(rows, columns=["signal", "width", "auc", "p", "null_auc", "null_p"])
    limits = found.groupby("width")["null_auc"].transform("quantile", 1 - LEVEL)
    rates = {
        "Mean AUC": found["auc"],
        "Signal test": found["p"] <= LEVEL,
        "Refitting": found["auc"] > limits,
        "Its threshold": limits,
        "Signal test, labels permuted": found["null_p"] <= LEVEL,
    }
    print(pd.DataFrame(rates).groupby(found["signal"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
