"""Simulated cohorts with named metabolites, and studies of them that fit next to nothing."""

import numpy as np
import pandas as pd

QUICK = {"splits": {"repeats": 2}, "permutations": 0, "analyses": []}
QUICK |= {"panels": False, "learning_curve": False, "final": False}
OUTCOMES = {
    "continuous": {"outcome": {"value": "y"}},
    "survival": {"outcome": {"time": "time", "event": "event"}},
}
PURINES = ["hypoxanthine", "xanthine", "Uric acid", "inosine", "guanosine", "Guanine"]
OTHERS = [
    *("L-Alanine", "glycine", "serine", "threonine", "Valine", "leucine", "isoleucine", "proline"),
    *("Citric acid", "succinate", "fumarate", "malate", "tryptophan", "kynurenine", "serotonin"),
    *(f"PC aa C{chain}" for chain in ("32:0", "34:1", "34:2", "36:2", "36:4")),
    *(f"peak {number}" for number in range(34)),
]


def cohort(kind="classes", seed=0, effect=1.3, rows=80, **keys):
    """Return a cohort's part of a study. The purines rise with the outcome."""
    rng, names = np.random.default_rng(seed), [*PURINES, *OTHERS]
    cause = np.arange(rows) % 2 if kind == "classes" else rng.normal(0, 0.6, rows)
    if kind == "three":
        outcome = {"label": np.resize(["a", "b", "c"], rows)}
        cause = outcome["label"] == "b"
    elif kind == "classes":
        outcome = {"label": np.where(cause, "case", "control")}
    elif kind == "continuous":
        outcome = {"y": 30 + 10 * cause}
    else:
        time, end = rng.exponential(np.exp(-3 * cause)), rng.exponential(6, rows)
        outcome = {"time": np.minimum(time, end), "event": 1 * (time < end)}
    logs = rng.normal(8, 1, (rows, len(names))) + effect * np.outer(cause, np.isin(names, PURINES))
    front = pd.DataFrame({"id": [f"s{row:03}" for row in range(rows)]} | outcome)
    table = front.join(pd.DataFrame(2**logs, columns=names))
    return {"table": table, "id": "id"} | OUTCOMES.get(kind, {"label": "label"}) | keys


def study(**keys):
    outcome = next(iter(keys["cohorts"].values())).get("outcome", {})
    model = "ridge_cox" if "time" in outcome else "linear" if outcome else "lda"
    return QUICK | {"models": [model]} | keys
