"""Simulated batches of 30 metabolites, of which the first four are higher in cases."""

import numpy as np
import pandas as pd

from mmray.final.predict import final_model
from mmray.final.saving import save_final
from tests.in_process import run_in_process

NAMES = [f"m{k}" for k in range(30)]
MARKERS = NAMES[:4]
QUICK = {"permutations": 0, "panels": False, "learning_curve": False, "analyses": []}


def batch(rows, seed):
    rng, is_case = np.random.default_rng(seed), np.arange(rows) % 2 == 1
    scores = rng.normal(size=(rows, len(NAMES))) + 1.4 * np.outer(is_case, np.isin(NAMES, MARKERS))
    ids = [f"S{row:04}" for row in range(rows)]
    front = pd.DataFrame({"id": ids, "label": np.where(is_case, "case", "control")})
    return front.join(pd.DataFrame(np.exp(np.linspace(2, 8, len(NAMES)) + scores / 3), None, NAMES))


def times(table, factors, names=NAMES):
    return table.assign(**table[names] * factors)


def saved(table, folder, cohort=None, **settings):
    """Return a quick run's results and the model that it saved."""
    cohorts = {"own": {"table": table, "id": "id", "label": "label"} | (cohort or {})}
    study = QUICK | {"cohorts": cohorts, "models": ["elastic_net"], "splits": {"repeats": 4}}
    results = run_in_process(study | settings, folder)
    save_final(results)
    return results, final_model(results)
