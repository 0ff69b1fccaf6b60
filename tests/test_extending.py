"""The examples of docs/extending.md, applied to a copy of the package."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import mmray
from mmray.cohorts.simulate import CLINICAL

ROOT = Path(__file__).parents[1]
PART = re.compile(r"^`(mmray/\S+)`:$|^```(\w+)\n(.*?)```", re.DOTALL | re.MULTILINE)


def patch(file, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def test_a_model_a_metric_a_reader_and_a_protocol_are_added(tmp_path):
    shutil.copytree(ROOT / "mmray", tmp_path / "mmray")
    table = mmray.simulate(60, 10, metabolite_effect=1.5).drop(columns=list(CLINICAL))
    table.rename(columns={"id": "Tube", "label": "Arm"}).to_csv(
        tmp_path / "biobank.csv", index=False
    )
    for path, kind, text in PART.findall((ROOT / "docs" / "extending.md").read_text()):
        if path:
            file = tmp_path / path
        elif kind == "yaml":
            file.write_text(text)
        elif kind == "diff":
            patch(file, text)
        else:
            subprocess.run([sys.executable, "-m", *shlex.split(text)], cwd=tmp_path, check=True)

    summary, predictions = (
        pd.read_csv(tmp_path / "results" / "tables" / f"{name}.csv")
        for name in ("summary", "predictions")
    )
    means = summary.query("model == 'centroid'").set_index("metric")["mean"]
    cleared = predictions.query("predicted == 'control'")
    expected = (cleared["label"] == "control").groupby(cleared["split"]).mean().mean()
    assert means["npv"] == pytest.approx(expected, abs=1e-5)
    assert means["auc"] > 0.8
