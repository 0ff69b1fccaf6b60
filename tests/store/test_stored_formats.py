"""`format_1.zip` holds a run on simulated data and its models, as version 0.1.0 saved them, with
the predictions that they then gave. It is never made again."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import mmray
from mmray.final.model import FinalModel
from mmray.report import write_report


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    with ZipFile(Path(__file__).with_name("format_1.zip")) as archive:
        archive.extractall(folder)
    return folder


def test_a_stored_run_opens_whole_and_gets_its_report(stored):
    results = mmray.load(stored / "run")
    rows = {name: len(table) for name, table in results.tables.items()}
    assert rows == json.loads((stored / "rows.json").read_text())
    assert results.values("simulated").shape == (40, 7)
    assert "could not be drawn:" not in write_report(results).read_text("utf-8")


def test_stored_models_predict_what_they_did(stored):
    for name, expected in pd.read_csv(stored / "expected.csv").items():
        file = stored / f"{name}.mmray"
        model = mmray.load(stored / "run") if name == "ensemble" else FinalModel.load(file)
        found = model.predict(stored / "new.csv")["p_case"]
        np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=name)
