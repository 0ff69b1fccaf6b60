"""How many ordinary samples of public cohorts are withheld, and whether predictions hold for them.

    python -m experiments.prediction.public [--panel N] [COHORT...]

Each cohort of the shared `tidy/` is cut into thirds by subject. A model that is trained on two
thirds predicts the last: all at once, ten at a time, one at a time, and one class at a time.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from experiments.benchmarks.harness import SHARED
from experiments.prediction.training import trained
from mmray.cohorts.new_samples.read import NewSamples
from mmray.final.model import FinalModel

TRUTH = {
    "classes": {"label": "label"},
    "continuous": {"value": "y"},
    "survival": {"time": "time", "event": "event"},
}
DESIGN = {"group": "clin_subject", "batch": "clin_batch"}
SHOWN = ["auc", "r2", "c_index", "coverage", "survival_observed", "survival_predicted"]


def kind_of(table: pd.DataFrame) -> str:
    return next(kind for kind, truth in TRUTH.items() if set(truth.values()) <= set(table))


def model_of(train: pd.DataFrame, final: dict) -> FinalModel:
    """Return a model of the metabolites and the clinical columns together."""
    kind = kind_of(train)
    cohort = {key: name for key, name in DESIGN.items() if name in train}
    clinical = [name for name in train.filter(like="clin_") if name not in DESIGN.values()]
    if clinical:
        cohort["blocks"] = {"clinical": {"columns": clinical}, "metabolomics": {}}
    cohort |= TRUTH[kind] if kind == "classes" else {"outcome": TRUTH[kind]}
    final = final | {"modality": "combined"} if clinical else final
    return trained(cohort | {"table": train, "id": "id"}, kind, final, splits={"repeats": 5})


def withheld(model: FinalModel, samples: NewSamples, batches: np.ndarray) -> int:
    """Return how many samples are withheld when each of the `batches` is predicted on its own."""
    parts = (samples.rows(np.flatnonzero(batches == one)) for one in np.unique(batches))
    return sum(model.scored(part, model.check(part))["unusual"].sum() for part in parts)


def measured(model: FinalModel, new: pd.DataFrame) -> dict[str, float]:
    validation, samples = model.validate(new, **TRUTH[kind_of(new)]), model.read(new)
    found = validation.metrics.groupby("metric")["estimate"].last().filter(SHOWN).to_dict()
    places = np.random.default_rng(0).permutation(len(new))
    ways = {"at once": 0 * places, "by ten": places // 10, "singly": places}
    ways |= {"by class": new["label"].to_numpy(str)} if "label" in new else {}
    shares = {way: withheld(model, samples, own) / len(new) for way, own in ways.items()}
    stated = model.expected[model.outcome.headline][0]
    return {"samples": len(new), **shares, "stated": stated, **found}


def cohort_files() -> dict[str, Path]:
    return {f.stem: f for f in sorted(SHARED.glob("tidy/*/*.csv")) if not f.stem.endswith("_ids")}


def thirds_of(table: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Return the training rows and the new rows, for each third of the subjects."""
    subjects = table.get("clin_subject", table["id"])
    folds = GroupKFold(3, shuffle=True, random_state=0).split(table, groups=subjects)
    return [(table.iloc[train], table.iloc[new]) for train, new in folds]


def trial(file: Path, final: dict, thirds: int) -> pd.Series:
    parts = thirds_of(pd.read_csv(file, dtype={"id": str}))[:thirds]
    found = pd.DataFrame(measured(model_of(train, final), new) for train, new in parts)
    return found.agg({name: "sum" if name == "samples" else "mean" for name in found})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*")
    parser.add_argument("--panel", type=int)
    parser.add_argument("--thirds", type=int, default=3, help="How many are predicted in turn.")
    options = parser.parse_args()
    files = cohort_files()
    final = {"panel": options.panel} if options.panel else {}
    rows = {name: trial(files[name], final, options.thirds) for name in options.cohorts or files}
    table = pd.DataFrame(rows).T
    table.loc["Mean"] = table.mean()
    print(table.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
