"""What becomes of the calls when a public cohort's new batch is given a fault.

    python -m experiments.prediction.faults [--panel N]

The cohorts are those of `public` that have classes and amounts.
The markers are the model's inputs that differ most between the classes in training. For each fault
this prints the share of samples that is withheld, and the share that is called otherwise than
without the fault: by mmray, and by the same model with no check.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.prediction.public import cohort_files, kind_of, model_of, thirds_of
from mmray.final.model import FinalModel


def faulty(new: pd.DataFrame, names: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each fault with the columns that it changes. `names` start with the best markers."""
    values, rng = new[names], np.random.default_rng(0)
    spread = np.log(values.where(values > 0)).std().fillna(0)
    yield "all 1.3 times", values * 1.3
    yield "all halved", values / 2
    yield "all 1,000 times", values * 1000
    yield "all logged", np.log2(values + 1)
    for size in (0.3, 1):
        factors = np.exp(spread * rng.normal(0, size, len(names)))
        yield f"each shifted by {size} SD", values * factors
    yield "five markers empty", values[names[:5]] * np.nan
    yield "five markers zero", values[names[:5]] * 0
    yield "one marker 18 times", values[names[:1]] * 18
    yield "one marker a thousandth", values[names[:1]] / 1000


def by_strength(model: FinalModel, train: pd.DataFrame) -> list[str]:
    """Return the metabolites, the model's own first, by how much the classes differ."""
    ranks = train.filter(regex="^(?!clin_|id$|label$)").rank(na_option="top")
    strength = ranks.groupby(train["label"]).mean().std()
    unread = ~strength.index.isin(model.columns.names)
    return strength.index[np.lexsort([-strength, unread])].tolist()


def trial(model: FinalModel, train: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    def unchecked(table: pd.DataFrame) -> np.ndarray:
        return np.array(model.classes)[model.answers(model.read(table).X)[1].argmax(axis=1)]

    clean, rows = unchecked(new), {}
    for fault, changed in faulty(new, by_strength(model, train)):
        table = pd.concat([new.drop(columns=changed.columns), changed], axis=1)
        found = model.predict(table)
        rows[fault] = {
            "withheld": found["unusual"].mean(),
            "changed": np.mean(~found["unusual"] & (found["predicted"] != clean)),
            "changed with no check": np.mean(unchecked(table) != clean),
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panel", type=int)
    final, found = {"panel": size} if (size := parser.parse_args().panel) else {}, {}
    for name, file in cohort_files().items():
        table = pd.read_csv(file, dtype={"id": str})
        if kind_of(table) == "classes":
            train, new = thirds_of(table)[0]
            if not (model := model_of(train, final)).reading.features["logged"].any():
                found[name] = trial(model, train, new)
    table = pd.concat(found, names=["cohort", "fault"])
    summary = table.groupby("fault", sort=False).agg(["mean", "max"])
    print(f"{len(found)} cohorts\n{summary.round(3).to_string()}\n")
    print(table.query("changed > 0.1").round(2).to_string())


if __name__ == "__main__":
    main()
