"""Does breeding find planted features better than random subsets on the same budget?

python -m experiments.calibration.genetic_search
"""

import numpy as np

from mmray.cohorts.simulate import simulate
from mmray.common.arrays import Columns
from mmray.fitting.trainer import Trainer
from mmray.outcomes.class_metrics import auc
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Recipe

COHORTS, TRAINING_ROWS, PLANTED = 30, 100, 5


def found_and_auc(seed: int, method: str, budget: int) -> tuple[int, float]:
    table = simulate(TRAINING_ROWS + 500, 200, informative=PLANTED, seed=seed)
    features = table.filter(like="metabolite_")
    y = (table["label"] == "case").to_numpy(np.int64)
    data = Dataset(
        features.to_numpy(), y, Classes(("control", "case")), Columns.of(features.columns)
    )
    recipe = Recipe(
        estimator="mmray.models.members.linear.Logistic",
        preprocess={"metabolomics": ["median", "log10", "autoscale"]},
        genetic={"method": method, "budget": budget},
    )
    fitted = Trainer(recipe, data.columns).fit(data.rows(np.arange(TRAINING_ROWS)), seed)
    scores = fitted.predictions(data.X[TRAINING_ROWS:])[:, 1]
    return np.sum(fitted.columns.sources < PLANTED), auc(scores, y[TRAINING_ROWS:] == 1)


if __name__ == "__main__":
    print("| Budget | Search | Planted features found | AUC on new rows |\n|---|---|---|---|")
    for budget in (100, 400):
        for method in ("genetic", "random"):
            runs = np.array([found_and_auc(seed, method, budget) for seed in range(COHORTS)])
            (found, area), errors = runs.mean(axis=0), runs.std(axis=0, ddof=1) / COHORTS**0.5
            print(
                f"| {budget} | {method} | {found:.2f} ± {errors[0]:.2f} "
                f"| {area:.3f} ± {errors[1]:.3f} |"
            )
