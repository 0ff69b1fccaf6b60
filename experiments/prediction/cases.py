"""The cases under "New samples" in the shared cases/README.md.

python -m experiments.prediction.cases [SEED]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from experiments.benchmarks.harness import SHARED
from experiments.prediction.training import trained

# Each training file's settings, and the files that its model predicts.
CASES = {
    "train": ({}, ["new", "new_markers_empty", "new_shifted", "new_other_unit"]),
    "logged_train": ({}, ["logged_new"]),
    "qc_train": ({"order": "Order", "quality": {"correct_drift": True}}, ["qc_new_lower"]),
}
AT_THE_CUTOFF = ["sensitivity", "specificity"]


def outcomes(folder: Path, final: dict) -> pd.DataFrame:
    rows = {}
    for name, (settings, files) in CASES.items():
        cohort = {"table": folder / f"{name}.csv", "label": "Class"} | settings
        model = trained(cohort, "classes", final)
        rows[f"{name}, stated"] = {metric: model.expected[metric][0] for metric in AT_THE_CUTOFF}
        for file in files:
            found = model.validate(folder / f"{file}.csv", label="Class")
            called = found.metrics.query("among == 'called'").set_index("metric")["estimate"]
            rows[file] = called.filter(AT_THE_CUTOFF).to_dict() | {
                "samples": len(found.predictions),
                "withheld": found.predictions["unusual"].sum(),
                "reason": found.predictions["reason"].mode()[0],
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, SHARED / "cases/designs.py", folder, *sys.argv[1:]])
        for final in ({}, {"panel": 5}):
            print(final, outcomes(Path(folder), final).round(2).to_string(na_rep=""), sep="\n")


if __name__ == "__main__":
    main()
