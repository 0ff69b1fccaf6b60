"""Whether a saved model does on new simulated batches what its run stated.

python -m experiments.prediction.simulated [COHORTS] [SETTING...]
"""

import sys

import numpy as np
import pandas as pd

from experiments.prediction.training import trained

NEW_SAMPLES = 1_000
PANEL = {"panel": 5, "sensitivity": 0.9}
# Samples, features, the effect of each of six markers, the kind of outcome, and `final`.
SETTINGS = {
    "panel": (120, 80, 0.8, "classes", PANEL),
    "panel_wide": (200, 1_000, 0.7, "classes", PANEL),
    "panel_noise": (120, 80, 0.0, "classes", PANEL),
    "panel_auto": (120, 80, 0.8, "classes", {"panel": "auto", "specificity": 0.9}),
    "ensemble": (120, 80, 0.8, "classes", {"sensitivity": 0.9}),
    "continuous": (120, 80, 0.4, "continuous", {"panel": 5}),
    "continuous_ensemble": (120, 80, 0.4, "continuous", {}),
    "survival": (200, 80, 0.4, "survival", {"panel": 5}),
    "survival_ensemble": (200, 80, 0.4, "survival", {}),
}
TRUTH = {
    "classes": {"label": "label"},
    "continuous": {"value": "value"},
    "survival": {"time": "time", "event": "event"},
}
SHOWN = ("auc", "r2", "c_index", "sensitivity", "specificity", "coverage", "calibration_slope")


def cohort(
    rows: int, width: int, effect: float, kind: str, rng: np.random.Generator
) -> pd.DataFrame:
    """Return amounts that share a dilution, with an outcome that goes with the first six."""
    scores, is_case = rng.normal(size=(rows, width)), np.arange(rows) % 2 == 1
    signal = effect * scores[:, :6].sum(axis=1)
    if kind == "classes":
        scores[is_case, :6] += effect
        truth = {"label": np.where(is_case, "case", "control")}
    elif kind == "continuous":
        truth = {"value": 10 + signal + rng.gamma(4, 0.5, rows)}
    else:
        due, lost = rng.exponential(np.exp(-signal)), rng.uniform(0.3, 3, rows)
        truth = {"time": np.minimum(due, lost), "event": 1 * (due <= lost)}
    amounts = np.exp(np.linspace(2, 9, width) + 0.4 * scores + rng.normal(0, 0.1, (rows, 1)))
    front = pd.DataFrame({"id": [f"S{row:04}" for row in range(rows)]} | truth)
    return front.join(pd.DataFrame(amounts).add_prefix("met_"))


def trial(setting: str, seed: int) -> dict[str, float]:
    rows, width, effect, kind, final = SETTINGS[setting]
    rng = np.random.default_rng([seed, 1])
    train, new = (cohort(count, width, effect, kind, rng) for count in (rows, NEW_SAMPLES))
    target = TRUTH[kind] if kind == "classes" else {"outcome": TRUTH[kind]}
    model = trained({"table": train, "id": "id"} | target, kind, final)
    validation = model.validate(new, **TRUTH[kind])
    actual = validation.metrics.groupby("metric")["estimate"].last()
    stated, low, high = model.expected[headline := model.outcome.headline]
    found = actual.filter(SHOWN).to_dict() | {"stated less actual": stated - actual[headline]}
    found["interval covers"] = low <= actual[headline] <= high
    if kind == "survival":
        found["survival error"] = actual["survival_predicted"] - actual["survival_observed"]
    return found | {"withheld": validation.predictions["unusual"].mean()}


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    for setting in sys.argv[2:] or SETTINGS:
        found = pd.DataFrame([trial(setting, seed) for seed in range(count)]).astype(float)
        summary = found.agg(["mean", "sem", "max"]).to_string(float_format="{:.3f}".format)
        print(f"{setting}, {count} cohorts\n{summary}\n", flush=True)


if __name__ == "__main__":
    main()
