"""Mean test AUC of `ensemble` on each block, and on all of them together.

    python -m experiments.standard.fusion [SIMULATED_COHORTS]

A simulated cohort trains on 100 patients and is tested on 400 others.
"""

import sys

import numpy as np
import pandas as pd

from experiments.standard.cohorts import SECTIONS, job_of
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.evaluation.records import from_arrow
from mmray.evaluation.serial import evaluate_serially
from mmray.outcomes.class_metrics import METRICS

# Metabolites, the effect of five of them, and the effect of two clinical variables.
SIMULATED = {
    "2,000 useless, strong clinical": (2_000, 0.0, 1.0),
    "2,000 useless, weak clinical": (2_000, 0.0, 0.6),
    "2,000 useless and 5 useful, useless clinical": (2_005, 1.0, 0.0),
    "2,000 useless and 5 useful, strong clinical": (2_005, 1.0, 1.0),
}


def mean_aucs(section: dict, splits: dict) -> dict[str, float]:
    unexplained = {"explain": False, "member_settings": {"explain": False}}
    job = job_of(section, model_settings={"ensemble": unexplained}, splits=splits)
    wanted = [series for series in job.series if series.model == "ensemble"]
    cells, auc = evaluate_serially(job, wanted), METRICS.index("auc")
    return {
        series.modality: np.mean([cell.scores[auc] for cell in from_arrow(cells[series.key])])
        for series in wanted
    }


def simulated(metabolites: int, effect: float, clinical: float, seed: int) -> dict:
    table = simulate(
        500, metabolites, metabolite_effect=effect, clinical_effect=clinical, seed=seed
    )
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    return {"table": table, "id": "id", "label": "label", "blocks": blocks}


def main(cohorts: int = 20) -> None:
    rows = {name: mean_aucs(SECTIONS[name], {}) for name in ("lupus", "sepsis")}
    for name, signals in SIMULATED.items():
        splits = {"repeats": 1, "test_size": 0.8}
        each = [mean_aucs(simulated(*signals, seed), splits) for seed in range(100, 100 + cohorts)]
        rows[name] = pd.DataFrame(each).mean()
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
