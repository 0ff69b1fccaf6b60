import re
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

import mmray
from mmray.cli import app
from mmray.cohorts.simulate import CLINICAL
from tests.in_process import run_in_process
from tests.sweep.test_sweep import swept

QUICK = {
    "protocol": "multimodal",
    "models": ["plsda", "random_forest"],
    "splits": {"repeats": 3},
    "permutations": 2,
    "model_settings": {"random_forest": {"params": {"n_estimators": 20}}},
}


def write_study(folder, table, **settings):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "cohort.csv", index=False)
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    cohort = {"table": "cohort.csv", "id": "id", "label": "label", "blocks": blocks}
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump({"cohorts": {"simulated": cohort}} | QUICK | settings))
    return path


def command(*arguments):
    line = [sys.executable, "-m", "mmray", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def table_files(out):
    return {file.name: file.read_bytes() for file in (out / "tables").iterdir()}


@pytest.fixture(scope="module")
def table():
    return mmray.simulate(50, 12, seed=3)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("run")
    study = write_study(folder, table)
    return study, folder / "out", command("run", study, "--out", folder / "out", "--cpus", 2)


def test_a_run_prints_its_summary_and_nothing_of_ray(finished):
    _, out, done = finished
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("simulated, case_vs_control: case case (25), control control")
    assert done.stdout.endswith(f"Report: {out / 'report.html'}\n")
    scores = pd.read_csv(out / "tables" / "scores.csv")
    assert scores["status"].tolist() == ["ok"] * (3 * 2 * 3)


def test_ray_gives_the_tables_of_a_plain_loop(finished):
    study, out, _ = finished
    on_ray = mmray.load(out)
    for name, expected in run_in_process(study).tables.items():
        assert on_ray.tables[name].to_csv() == expected.to_csv(), name


def test_one_worker_and_shuffled_rows_give_the_same_tables(finished, table, tmp_path):
    study = write_study(tmp_path, table.sample(frac=1, random_state=0))
    assert command("run", study, "--out", tmp_path / "out", "--cpus", 1).returncode == 0
    assert table_files(tmp_path / "out") == table_files(finished[1])


def test_a_second_run_fits_nothing(finished, monkeypatch):
    study, out, _ = finished
    before, cells = table_files(out), sorted((out / "store" / "cells").iterdir())
    monkeypatch.setattr("mmray.runtime.session.Session._start", None)
    mmray.run(study, out)
    assert (table_files(out), sorted((out / "store" / "cells").iterdir())) == (before, cells)


def test_a_failing_model_is_recorded_while_the_others_finish(table, tmp_path):
    broken = {"estimator": "sklearn.naive_bayes.MultinomialNB"}  # It refuses negative values.
    study = write_study(
        tmp_path, table, models=["plsda", "broken"], model_settings={"broken": broken}
    )
    done = command("run", study, "--out", tmp_path / "out")
    assert done.returncode == 1
    assert "cells of broken failed. ValueError: Negative values" in done.stderr
    scores = mmray.load(tmp_path / "out").scores.set_index("model")
    assert set(scores.loc["plsda", "status"]) == {"ok"}
    assert scores.loc["broken", "auc"].isna().all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modles": ["plsda"]}, "unknown key `modles`. Did you mean 'models'?"),
        ({"models": ["pls_da"]}, "Did you mean 'plsda'?"),
        ({"protocol": "multimodel"}, "Did you mean 'multimodal'?"),
        ({"splits": {"test_size": 30}}, "`splits.test_size` is '30'. It should be less than 1"),
        ({"splits": {"repeat": 3}}, "Did you mean 'repeats'?"),
        ({"preprocess": {"metabolomics": ["autoscal"]}}, "Did you mean 'autoscale'?"),
        ({"preprocess": {"metabolomic": ["log2"]}}, "Did you mean 'metabolomics'?"),
        ({"preprocess": {"metabolomics": [{"ratio": {"reference": "Trp"}}]}}, "'Trp' is not in"),
        ({"model_settings": {"plsda": {"params": {"n_component": 2}}}}, "mean 'n_components'?"),
        ({"modalities": ["combind"]}, "Did you mean 'combined'?"),
        ({"splits": {"method": "by_batch"}}, "name a `batch`"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(table, tmp_path, settings, cause):
    study = write_study(tmp_path, table, **settings)
    done = CliRunner().invoke(app, ["run", str(study), "--out", str(tmp_path / "out")])
    assert done.exit_code == 2
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_dry_run_prints_the_plan_of_a_table(table, tmp_path):
    table.to_csv(tmp_path / "cohort.csv", index=False)
    options = ["--label", "label", "--clinical", "age, sex", "--case", "Control", "--dry-run"]
    done = CliRunner().invoke(app, ["run", str(tmp_path / "cohort.csv"), *options])
    assert done.exit_code == 0
    assert "cohort, control_vs_case: case control (25), control case (25)" in done.stdout
    assert re.search(r"cells in all: about \d+ seconds and [\d.]+ GB on \d+ CPU", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        ("--help", "numpy"),
        ("predict nothing cohort.csv", "numpy"),
        ("sweep misspelt.yaml --out o", "scipy"),
        ("run cohort.csv --label x --out o", "scipy.special"),
    ],
)
def test_help_and_refusals_load_nothing_heavy(table, tmp_path, arguments, unneeded):
    table.to_csv(tmp_path / "cohort.csv", index=False)
    (tmp_path / "misspelt.yaml").write_text("swep: {}")
    line = [sys.executable, "-X", "importtime", "-m", "mmray", *arguments.split()]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, check=False)
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"ray", "tensorflow", "sklearn", "numba", unneeded}


def test_a_sweep_on_ray_ranks_as_a_plain_loop_does(tmp_path, table):
    sweep = {"model": "plsda", "space": {"n_components": [1, 2, 3]}}
    study = write_study(tmp_path, table, sweep=sweep)
    done = command("sweep", study, "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    found, expected = mmray.load(tmp_path / "out").leaderboard, swept(study)[0]["leaderboard"]
    pd.testing.assert_frame_equal(found[["settings", "auc"]], expected[["settings", "auc"]])
