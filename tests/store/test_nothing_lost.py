"""No stale result is served, and no file of the user's is lost."""

import errno
import shutil
import sys

import pytest

import mmray
from mmray.api import checked_job
from mmray.common.errors import InputError, RunError
from mmray.design import versions
from mmray.store.writing import written
from tests.store.test_folder import contents, save

OWN_MODEL = """
from sklearn.linear_model import LogisticRegression

class Own(LogisticRegression):
    def predict_proba(self, X):
        from own_helper import SIGN
        return super().predict_proba(SIGN * X)
"""


def study(table, model="lda"):
    cohort = {"table": table, "id": "id", "label": "label"}
    return {"protocol": "rules", "cohorts": {"c": cohort}, "models": [model]}


def key(model):
    return checked_job(study(mmray.simulate(30, 4), model)).series[0].key


def test_a_key_follows_the_users_own_source_and_what_it_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_model", raising=False)
    (tmp_path / "own_model.py").write_text(OWN_MODEL)
    (tmp_path / "own_helper.py").write_text("SIGN = -1")
    keys = [key("own_model.Own"), key("own_model.Own")]
    (tmp_path / "own_helper.py").write_text("SIGN = 1")
    keys.append(key("own_model.Own"))
    (tmp_path / "own_model.py").write_text(OWN_MODEL.replace("SIGN * X", "X"))
    keys.append(key("own_model.Own"))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_a_key_follows_the_libraries_versions(monkeypatch):
    before = key("lda")
    monkeypatch.setitem(versions.cell_versions(), "scipy", "99")
    assert key("lda") != before


def test_results_whose_store_was_deleted_are_set_aside(tmp_path):
    save(tmp_path, 1)
    (tmp_path / "report.html").write_text("the first report")
    first = contents(tmp_path / "tables")["scores.csv"]
    shutil.rmtree(tmp_path / "store")
    save(tmp_path, 2)
    assert (tmp_path / "earlier/1/report.html").read_text() == "the first report"
    assert (tmp_path / "earlier/1/tables/scores.csv").read_bytes() == first


def test_a_users_file_among_the_tables_stays_and_is_refused_as_an_input(tmp_path):
    save(tmp_path, 1)
    own = tmp_path / "tables" / "cohort.csv"
    mmray.simulate(30, 4).to_csv(own, index=False)
    before = own.read_bytes()
    save(tmp_path, 2)
    with pytest.raises(InputError, match=r"cohort\.csv lies where mmray keeps its results"):
        mmray.run(study(own), tmp_path)
    assert own.read_bytes() == before


@pytest.mark.parametrize("name", ["run.json", "scores.parquet", "cohort_0.arrow"])
@pytest.mark.parametrize("kept", [0, 20])
def test_a_damaged_file_is_named_and_rebuilt(tmp_path, name, kept):
    save(tmp_path, 1)
    file = tmp_path / "store/run" / name
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        mmray.load(tmp_path)
    save(tmp_path, 1)
    assert mmray.load(tmp_path).scores["auc"].tolist() == [1]


def test_a_full_disk_leaves_the_earlier_file_and_no_other(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("whole")
    with pytest.raises(RunError, match=r"report\.html: No space"), written(path) as draft:
        draft.touch()
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]
