"""Small simulated cohorts with a continuous and a survival outcome."""

import numpy as np
import pandas as pd

import mmray
from mmray.cohorts.simulate import CLINICAL

OUTCOMES = {"continuous": {"value": "egfr"}, "survival": {"time": "days", "event": "died"}}


def tied_times(rows=80):
    """Times with many ties, two terms with ties too, two sites and pairs of rows."""
    rng = np.random.default_rng(7)
    a, b = rng.normal(size=rows).round(1), rng.integers(2, size=rows)
    due, lost = np.ceil(rng.exponential(6 * np.exp(-0.8 * a + 0.4 * b))), rng.integers(1, 15, rows)
    times = {"time": np.minimum(due, lost), "event": 1.0 * (due <= lost), "a": a, "b": b}
    return pd.DataFrame(times | {"site": np.arange(rows) // 40, "pair": np.arange(rows) // 2})


def measured_table(kind, samples=90, metabolites=12, effect=1.0, seed=0):
    """The outcome rises with `metabolite_001` and `age`, and falls with `metabolite_002`."""
    table = mmray.simulate(samples, metabolites, metabolite_effect=0, missing=0, seed=seed)
    z = np.log(table[["metabolite_001", "metabolite_002", "age"]])
    score = effect * ((z - z.mean()) / z.std()).to_numpy() @ [1.0, -0.7, 0.5]
    rng = np.random.default_rng(seed + 1)
    if kind == "continuous":
        return table.drop(columns="label").assign(egfr=70 + 10 * (score + rng.normal(size=samples)))
    due, lost = np.ceil(rng.exponential(300 * np.exp(-score))), rng.integers(100, 900, samples)
    return table.drop(columns="label").assign(days=np.minimum(due, lost), died=1 * (due <= lost))


def measured_study(kind, table=None, **settings):
    cohort = {
        "table": measured_table(kind) if table is None else table,
        "id": "id",
        "outcome": OUTCOMES[kind],
        "blocks": {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}},
    }
    return {"cohorts": {"simulated": cohort}, **settings}
