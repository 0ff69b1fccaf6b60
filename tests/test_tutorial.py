"""The tutorial's blocks, run in order as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

import mmray
from mmray.cli import app
from mmray.report import figure_names

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text("utf-8")


def follow(kind, text):
    if kind == "yaml":
        Path("study.yaml").write_text(text)
    elif kind == "python":
        exec(text, {})
    elif "--out results" in text:
        done = subprocess.run([sys.executable, "-m", *shlex.split(text)], capture_output=True)
        assert done.returncode == 0, done.stderr
    elif "--figures" not in text:  # That is slow, and has a test of its own.
        done = CliRunner().invoke(app, shlex.split(text)[1:])
        assert done.exit_code == 0, done.output


def test_the_tutorial_goes_from_a_laboratorys_file_to_a_manuscript(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        follow(*block)

    results = mmray.load("results")
    acids = {"Citrate", "Succinate", "Fumarate", "Malate", "2-Oxoglutarate"}
    assert set(results.panel_members["feature"]) == acids
    listed = TUTORIAL.partition("| For the manuscript")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", listed)) <= {*results.tables, *figure_names(results)}
    assert Path("roc.pdf").read_bytes().startswith(b"%PDF")

    validated = pd.read_csv("external_lab_validation.csv").set_index("metric")
    assert set(validated["among"]) == {"called"}
    for metric in ("auc", "sensitivity", "specificity"):
        low, high, expected = validated.loc[metric, ["ci_low", "ci_high", "expected"]]
        assert low < expected < high
    calls = pd.read_csv("external_lab_predictions.csv")["predicted"]
    assert pd.read_csv("predictions.csv")["predicted"].tolist() == calls.tolist()
    assert CliRunner().invoke(app, ["practice"]).exit_code == 2
