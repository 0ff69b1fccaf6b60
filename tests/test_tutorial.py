"""The tutorial's blocks, run in order as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

import mmray

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def test_the_tutorial_goes_from_a_spreadsheet_to_a_prediction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind, text in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL):
        if kind == "yaml":
            Path("study.yaml").write_text(text)
        elif kind == "python":
            exec(text, {})
        else:
            done = subprocess.run([sys.executable, "-m", *shlex.split(text)], capture_output=True)
            assert (done.returncode, done.stderr) == (0, b""), text

    assert "<strong>Yes.</strong>" in Path("results/report.html").read_text("utf-8")
    assert Path("roc.pdf").read_bytes().startswith(b"%PDF")
    validated = pd.read_csv("external_validation.csv").set_index("metric")
    assert validated.query("among == 'called'")["ci_low"]["auc"] > 0.75
    truth = mmray.simulate(samples=200, metabolites=20, metabolite_effect=1.2)[190:]
    predictions = pd.read_csv("predictions.csv").merge(truth)
    assert len(predictions) == 10
    assert (predictions["predicted"] == predictions["label"]).sum() >= 7
