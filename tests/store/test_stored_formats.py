"""`format_1.zip` holds a run on simulated data and its models, as version 0.1.0 saved them, with
the predictions that they then gave. `format_1_models.zip` has the other models and steps of that
version. Neither is ever made again."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import mmray
from mmray.final.foreign import SKLEARN_TREES
from mmray.final.model import FinalModel
from mmray.report import write_report


def unpacked(name, folder):
    with ZipFile(Path(__file__).with_name(name)) as archive:
        archive.extractall(folder)
    return folder


def test_a_stored_run_opens_whole_and_gets_its_report(tmp_path):
    stored = unpacked("format_1.zip", tmp_path)
    results = mmray.load(stored / "run")
    rows = {name: len(table) for name, table in results.tables.items()}
    assert rows == json.loads((stored / "rows.json").read_text())
    assert results.values("simulated").shape == (40, 7)
    assert "could not be drawn:" not in write_report(results).read_text("utf-8")


@pytest.mark.parametrize("archive", ["format_1.zip", "format_1_models.zip"])
def test_stored_models_predict_what_they_did(archive, tmp_path):
    stored = unpacked(archive, tmp_path)
    for name, expected in pd.read_csv(stored / "expected.csv").items():
        if name == "ensemble":
            model = mmray.load(stored / "run")
        else:
            model = FinalModel.load(stored / f"{name}.mmray", SKLEARN_TREES)
        found = model.predict(stored / "new.csv")["p_case"]
        np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=name)
