import subprocess
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import mmray
from mmray import load
from mmray.common.errors import InputError
from mmray.store.claim import MARKER, claimed
from mmray.store.folder import save_run
from mmray.store.status import Status, status_text
from tests.runtime.studies import study_file


def save(folder, number):
    record = {"study": {"seeds": (number,)}, "versions": {}, "inputs": {}, "series": []}
    tables = dict.fromkeys(["scores", f"only_{number}"], pd.DataFrame({"auc": [number]}))
    with claimed(folder):
        save_run(folder, tables, {"c": pd.DataFrame({"x": [number]}, ["p1"])}, record)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name[0] != ".")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_a_run_reads_back_and_the_same_run_sets_nothing_aside(tmp_path):
    save(tmp_path, 1)
    save(tmp_path, 1)
    results = load(tmp_path)
    assert (results.scores["auc"].tolist(), results.values("c").loc["p1", "x"]) == ([1], 1)
    assert not (tmp_path / "earlier").exists()


def test_other_settings_set_aside_all_that_a_run_writes(tmp_path):
    from mmray.design.job import prepare
    from mmray.evaluation.serial import evaluate_serially
    from mmray.store.cells import Store
    from mmray.study.loading import load_study

    study, out = study_file(tmp_path, final={"model": "plsda"}), tmp_path / "out"
    with claimed(out):  # With its cells stored, a run needs no Ray.
        for cells in evaluate_serially(prepare(load_study(study))).values():
            Store(out / "store" / "cells").add(cells)
    mmray.run(study, out)
    (out / "figures").mkdir()
    (out / "figures" / "roc.svg").touch()
    before = contents(out)
    save(out, 2)
    lasting = ("store/cells/", "status.json")
    assert any(name.startswith("final/") for name in before)
    assert contents(out / "earlier/1") == {
        name: content for name, content in before.items() if not name.startswith(lasting)
    }
    assert len(load(out / "earlier/1").scores) == 4


def test_saving_that_is_cut_short_at_any_move_can_be_done_again(tmp_path, monkeypatch):
    for number in (1, 2):
        save(tmp_path / "whole", number)
    replace = Path.replace
    for cut in count():
        folder, moves = tmp_path / str(cut), count()
        save(folder, 1)

        def failing(source, target, cut=cut, moves=moves):
            if next(moves) == cut:
                raise KeyboardInterrupt
            return replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                save(folder, 2)
                break
            except KeyboardInterrupt:
                pass
        save(folder, 2)
        assert contents(folder) == contents(tmp_path / "whole")
    assert cut > 5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "mine", "holds files that are not mmray's"),
        (MARKER, "mine", "mmray.json is damaged"),
        (MARKER, '{"format": 99}', "Upgrade mmray"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        save(tmp_path, 1)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, content)]


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="Cannot write results"):
        save(tmp_path / "out", 1)


def test_a_folder_has_one_run_at_a_time(tmp_path):
    with claimed(tmp_path), pytest.raises(InputError, match="Another run is writing"):
        save(tmp_path, 1)
    with pytest.raises(InputError, match="has not finished"):
        load(tmp_path)


def test_the_status_of_a_run_under_way_and_of_a_killed_one(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    with claimed(tmp_path):
        assert status_text(tmp_path) == "Running: Starting\nFailed: 0"
        Status("Fitting", "", 2, 1500, 6000, "cells", {"mlp: why": 3}, 48, 1090.0).save(tmp_path)
        assert status_text(tmp_path).splitlines() == [
            "Running: Fitting",
            "Cells of stage 2: 1,500 of 6,000 (25%)",
            "Time left: about 0:01:30, CPUs: 48",
            "Failed: 3",
            "  3 of mlp: why",
        ]
    assert status_text(tmp_path).startswith("Ended before it was done")


def test_the_status_loads_no_numerical_library():
    script = "import sys, mmray.cli, mmray.store.status; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("name", ["m2", "id", "__index_level_0__"])
def test_a_cohorts_values_keep_their_order_and_types_whatever_their_names(tmp_path, name):
    columns = {"m1": [1.5, None], "sex": pd.Categorical(["F", None]), name: [2.0, 3.0], "n": [1, 2]}
    values = pd.DataFrame(columns, pd.Index(["p1", "p2"], name="id"))
    with claimed(tmp_path):
        save_run(tmp_path, {}, {"c": values}, {"study": {}, "versions": {}, "inputs": {}})
    pd.testing.assert_frame_equal(load(tmp_path).values("c"), values)
