"""Long tables, Ray Data, and each new sample's contributions."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mmray
from mmray.api import checked_job
from mmray.cli import app
from mmray.cohorts.new_samples import parts
from mmray.final.predict import final_model
from mmray.runtime.start import ray_started
from tests.in_process import run_in_process

EVERY = mmray.simulate(1060, 6, seed=3)
TRAINING, NEW = EVERY[:60], EVERY[60:].drop(columns="label").reset_index(drop=True)


def study(table):
    cohort = {"table": table, "id": "id", "label": "label"}
    return {"cohorts": {"c": cohort}, "models": "logistic", "analyses": [], "final": False}


@pytest.fixture(scope="module")
def model():
    return final_model(run_in_process(study(TRAINING)), model="logistic")


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "MOST_ROWS", 300)
    monkeypatch.setattr(parts, "_LONG", 1)


@pytest.mark.parametrize("kind", ["csv", "semicolons", "parquet", "folder", "no ids"])
def test_a_long_table_gives_what_a_short_one_does(model, small_parts, tmp_path, kind):
    table, path = NEW.assign(note='a "quoted",\nnote'), tmp_path / "new.csv"
    if kind == "parquet":
        table.to_parquet(path := tmp_path / "new.parquet")
    elif kind == "folder":
        table.assign(half=table.index // 500).to_parquet(path := tmp_path, partition_cols=["half"])
    else:
        style = {"sep": ";", "decimal": ","} if kind == "semicolons" else {}
        table = {"csv": table, "semicolons": NEW, "no ids": NEW.drop(columns="id")}[kind]
        table.to_csv(path, index=False, **style)
    assert 2 < len(list(parts.parts(path))) < 8
    found, expected = model.predict(path), model.predict(table)
    pd.testing.assert_frame_equal(found.iloc[:, :4], expected.iloc[:, :4])


def test_a_fault_in_a_later_part_is_placed_and_repeated_ids_are_told(model, small_parts, tmp_path):
    pd.concat([NEW, NEW[:2]]).to_csv(path := tmp_path / "new.csv", index=False)
    assert "repeat an earlier row's id: 2" in model.predict(path).attrs["findings"][-1].message
    faulty = NEW.astype({"metabolite_002": object})
    faulty.loc[700, "metabolite_002"] = "unclear"
    faulty.to_csv(path, index=False)
    with pytest.raises(mmray.InputError, match="row 702"):
        model.predict(path)


def test_contributions_add_up_and_name_what_was_changed(model):
    new = NEW[:20].copy()
    new.loc[0, "metabolite_001"] = TRAINING["metabolite_001"].max()
    new.loc[1, new.filter(like="metabolite").columns] = np.nan
    found = model.predict(new, explain=3)
    totals = found.filter(regex="base|contribution|rest").sum(axis=1, min_count=1)
    np.testing.assert_allclose(totals, found["p_case"].where(found["predicted"].notna()))
    assert found["feature_1"][0] == "metabolite_001" and found["feature_1"].isna()[1]


def test_a_short_table_is_explained_without_ray(model, tmp_path, monkeypatch):
    monkeypatch.setattr("mmray.runtime.streaming.streamed", None)
    assert predicted_by_command(model, NEW[:5], tmp_path)["contribution_5"].notna().any()


def predicted_by_command(model, table, folder):
    model.save(folder / "m.mmray")
    table.to_csv(folder / "new.csv", index=False)
    files = [folder / "m.mmray", folder / "new.csv", "--out", folder / "out.csv"]
    done = CliRunner().invoke(app, ["predict", *map(str, files), "--explain"])
    assert done.exit_code == 0, done.output
    return pd.read_csv(folder / "out.csv")


def test_ray_data_streams_a_long_table_and_its_datasets_are_tables(model, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_LONG", 0)
    monkeypatch.setattr(parts, "MOST_ROWS", 300)
    monkeypatch.setattr("mmray.runtime.streaming._MOST_PARTS", 2)
    with ray_started(1):
        import ray.data

        found = predicted_by_command(model, NEW, tmp_path)
        expected = model.predict(ray.data.from_blocks([NEW[:400], NEW[400:]]), explain=True)
        job = checked_job(study(ray.data.from_blocks([TRAINING[:25], TRAINING[25:]])))
    pd.testing.assert_frame_equal(found.drop(columns="reason"), expected.drop(columns="reason"))
    np.testing.assert_array_equal(job.matrices["c"], checked_job(study(TRAINING)).matrices["c"])
