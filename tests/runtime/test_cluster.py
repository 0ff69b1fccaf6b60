import socket

import pytest

from mmray.common.errors import InputError, RunError
from mmray.design.job import prepare
from mmray.design.versions import versions
from mmray.runtime.cluster import check_resources, check_versions, cluster_address
from mmray.study.loading import load_study
from tests.runtime.lab import ADDRESS, Lab, why_not
from tests.runtime.studies import (
    MMRAY,
    assert_tables_of_a_plain_loop,
    study_file,
    unruly,
    wait_for,
)


def test_a_study_outlives_a_node_on_workers_that_cannot_see_its_files(tmp_path):
    if reason := why_not():
        pytest.skip(reason)
    with Lab() as lab:
        slow = unruly(seconds=0.3, hurry=str(tmp_path / "hurry"))
        settings = {"model_settings": {"slow": slow}, "permutations": 24}
        study, out = study_file(lab.folder / "study", **settings), lab.folder / "out"
        lab.start_head()
        first, second = lab.add_worker(), lab.add_worker()
        second.run("test", "-e", study, status=1)
        run = lab.head.spawn(*MMRAY, "run", study, "--out", out, "--address", ADDRESS)
        wait_for(lambda: first.is_fitting() or run.poll() is not None)
        first.kill()
        (tmp_path / "hurry").touch()
        output = run.communicate()[0]
        assert run.returncode == 0, output
        assert_tables_of_a_plain_loop(out, study)


def test_a_job_runs_on_its_cluster_and_refuses_a_folder_that_would_vanish(tmp_path, monkeypatch):
    working = tmp_path / "runtime_resources" / "working_dir_files" / "_ray_pkg_1"
    working.mkdir(parents=True)
    monkeypatch.chdir(working)
    assert cluster_address(None, None, "results") is None
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert cluster_address(None, None, tmp_path / "results") == "auto"
    with pytest.raises(InputError, match="Ray deletes when the job ends"):
        cluster_address(None, None, "results")


@pytest.mark.parametrize("address", ["ray://127.0.0.1:10001", "http://127.0.0.1:8265", "head"])
def test_an_address_of_another_kind_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        cluster_address(address, None)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Ray cluster answers"):
            cluster_address(f"127.0.0.1:{own.getsockname()[1]}", None)


def test_other_versions_are_named(monkeypatch):
    monkeypatch.setattr("mmray.runtime.cluster.socket.gethostname", lambda: "worker-7")
    check_versions(versions())
    with pytest.raises(RunError, match=r"worker-7 has numpy \S+ instead of 1.0\. Install"):
        check_versions(versions() | {"numpy": "1.0"})


@pytest.mark.parametrize("asked", [{"cpus": 3}, {"gpus": 0.5}])
def test_a_model_that_asks_for_more_than_there_is_is_refused(tmp_path, asked):
    series = prepare(load_study(study_file(tmp_path, model_settings={"plsda": asked}))).series
    recipes = [(one.model, one.recipe) for one in series]
    check_resources(recipes, {"CPU": 3, "GPU": 1})
    with pytest.raises(InputError, match=f"'plsda' asks for `{next(iter(asked))}"):
        check_resources(recipes, {"CPU": 2})
