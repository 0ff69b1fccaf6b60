"""Other systems, devices and clouds than the one that the tests run on."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest
import yaml
from packaging.requirements import Requirement

import mmray
from mmray.api import checked_job
from mmray.common.devices import reserve_gpus
from mmray.models.networks.loading import training_device

ROOT = Path(__file__).parents[1]


def test_redirected_output_survives_windows_1252(tmp_path):
    table = mmray.simulate(30, 5).replace({"case": "β-thalassaemia", "control": "contrôle"})
    table.to_csv(tmp_path / "cohort.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "mmray",
        "inspect",
        tmp_path / "cohort.csv",
        "--label",
        "label",
    ]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True
    )
    assert "contrôle" in done.stdout.decode("cp1252") and rb"\u03b2-thal" in done.stdout


@pytest.mark.parametrize(
    ("system", "machine", "builds"),
    [
        ("darwin", "x86_64", []),
        ("darwin", "arm64", ["tensorflow"]),
        ("linux", "aarch64", ["tensorflow"]),
        ("linux", "x86_64", ["tensorflow-cpu"]),
        ("win32", "AMD64", ["tensorflow-cpu"]),
    ],
)
def test_tensorflow_is_required_only_where_it_has_a_build(system, machine, builds):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    there = {"sys_platform": system, "platform_machine": machine}
    named = [Requirement(line) for line in listed if line.startswith("tensorflow")]
    assert [one.name for one in named if one.marker.evaluate(there)] == builds


def study(model, **settings):
    cohorts = {"c": {"table": mmray.simulate(30, 5), "id": "id", "label": "label"}}
    return {"cohorts": cohorts, "models": [model], "model_settings": {model: settings}}


def test_without_tensorflow_only_the_networks_are_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert checked_job(study("plsda")).series
    with pytest.raises(mmray.InputError, match="'cnn1d' is trained by TensorFlow"):
        checked_job(study("cnn1d"))


def test_a_gpu_that_tensorflows_build_cannot_use_is_reported(monkeypatch):
    monkeypatch.setattr("mmray.design.libraries.installed", lambda names: {"tensorflow": "2"})
    [findings] = checked_job(study("cnn1d", gpus=1)).findings.values()
    assert "gpu_unused" in [finding.code for finding in findings]


@pytest.mark.parametrize(
    ("present", "reserved", "device", "hidden"),
    [
        (["card"], 1, "/GPU:0", False),
        (["card"], 0.25, "/GPU:0", False),
        (["card"], None, "/GPU:0", False),
        (["card"], 0, "/CPU:0", True),
        ([], 1, "/CPU:0", False),
    ],
)
def test_a_network_trains_on_a_gpu_unless_it_is_anothers(present, reserved, device, hidden):
    tf = mock.Mock()
    tf.config.list_physical_devices.return_value = present
    tf.config.get_visible_devices.return_value = present
    with mock.patch.dict(os.environ):
        if reserved is not None:
            reserve_gpus(reserved)
        assert training_device(tf) == device
    assert tf.config.set_visible_devices.called == hidden
    assert tf.config.experimental.set_memory_growth.call_count == len(present)


def test_the_cluster_names_a_profile_whose_policy_reaches_only_its_nodes_and_one_bucket():
    cluster = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    nodes = {name: kind["node_config"] for name, kind in cluster["available_node_types"].items()}
    assert [name for name in nodes if "IamInstanceProfile" in nodes[name]] == ["head"]
    for statement in json.loads((ROOT / "docs" / "iam-policy.json").read_text())["Statement"]:
        actions, resources = str(statement["Action"]), str(statement["Resource"])
        assert "*" not in actions and "iam:" not in actions
        assert resources != "*" or actions.count("ec2:Describe") == actions.count(":")
        if "instance/" in resources:
            [[allowed]] = (rule.values() for rule in statement["Condition"].values())
            assert allowed in (cluster["cluster_name"], "RunInstances")
    assert "KubeRay 1.5.1" in (ROOT / "docs" / "rayjob.yaml").read_text()
