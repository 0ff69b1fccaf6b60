"""Whole studies on simulated cohorts: noise must look like noise, and a sensitivity must hold.

python -m experiments.calibration.ensembles
"""

import pandas as pd

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.results import Results
from tests.in_process import run_in_process

COHORTS = 20
SPLITS = {"dweml": {"repeats": 3}, "stacking": {"folds": 3}}
SEARCHES = {
    "member_settings": {"smote": {"rows": 100}, "genetic": {"budget": 16, "population": 8}},
    "out_of_fold": 3,
}


def run(protocol: str, model: str, settings: dict, table: pd.DataFrame) -> Results:
    cohort = {"table": table.drop(columns=list(CLINICAL)), "id": "id", "label": "label"}
    return run_in_process(
        {
            "protocol": protocol,
            "cohorts": {"simulated": cohort},
            "splits": SPLITS[protocol],
            "models": [model],
            "model_settings": {model: settings | {"explain": False}},
            "permutations": 0,
            "analyses": [],
        }
    )


def on_noise(protocol: str, seed: int) -> dict[str, float]:
    results = run(protocol, protocol, SEARCHES, simulate(40, 200, metabolite_effect=0, seed=seed))
    members = results.vote_members if protocol == "dweml" else results.stack_members
    figures = {
        "test AUC": results.scores.query("model == @protocol")["auc"].mean(skipna=False),
        "members' out-of-fold AUC": members["auc"].mean(),
        "the genetic search's own AUC": results.genomes.query("chosen")["score"].mean(),
    }
    return figures | ({"share passing": members["passed"].mean()} if protocol == "dweml" else {})


def with_signal(seed: int) -> dict[str, float]:
    table = simulate(120, 50, metabolite_effect=0.8, seed=seed)
    results = run("dweml", "dweml_plain", {"params": {"sensitivity": 0.9}}, table)
    scores = results.scores.query("model == 'dweml_plain'")
    return scores[["sensitivity", "specificity"]].mean().to_dict()


def show(title: str, figures: list[dict[str, float]]) -> None:
    for name, values in pd.DataFrame(figures).items():
        print(f"| {title} | {name} | {values.mean():.3f} ± {values.sem():.3f} |", flush=True)


if __name__ == "__main__":
    show("signal, sensitivity 0.9 asked for", [with_signal(seed) for seed in range(COHORTS)])
    for protocol in ("dweml", "stacking"):
        show(f"noise, {protocol}", [on_noise(protocol, seed) for seed in range(COHORTS)])
