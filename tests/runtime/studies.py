"""Small studies, and ways to watch them run."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import yaml

import mmray
from tests.in_process import run_in_process

ROOT = Path(__file__).parents[2]
WORKER, COLLECTOR = "ray::_Inner", "ray::Collector"
"""How the titles of their processes begin."""
MMRAY = [sys.executable, "-m", "mmray"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


def unruly(**params):
    cost = max(params.get("seconds", 0), 0.001)
    entry = {"estimator": "tests.runtime.unruly.Unruly", "params": params}
    return entry | {"cost": cost, "growth": [0, 0]}


def seed_of_split(split):
    """The `random_state` of that split's cell under the real labels."""
    return int(np.random.SeedSequence([0, split, 0]).generate_state(1)[0] >> 1)


def study_file(folder, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    mmray.simulate(40, 8, seed=2).to_csv(folder / "cohort.csv", index=False)
    study = {
        "protocol": "multimodal",
        "cohorts": {"simulated": {"table": "cohort.csv", "id": "id", "label": "label"}},
        "models": list(settings.get("model_settings", ["plsda"])),
        "splits": {"repeats": 4},
        "permutations": 0,
        "shuffles": 0,
        "analyses": ["permutation"],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | settings))
    return folder / "study.yaml"


def table_files(out):
    return {file.name: file.read_bytes() for file in (out / "tables").iterdir()}


def wait_for(condition, seconds=600):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.1)
    return found


def descendants(pid, title=""):
    """The live processes below one of ours, whose command begins with `title`."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        try:
            if " ".join(process.cmdline()).startswith(title) and is_alive(process):
                found.append(process)
        except psutil.Error:
            continue
    return found


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored_files(out):
    return len(list(out.glob("store/cells/*.parquet")))


def assert_tables_of_a_plain_loop(out, study):
    found = mmray.load(out).tables
    expected = run_in_process(study).tables
    assert list(found) == list(expected)
    for name, table in expected.items():
        assert found[name].to_csv() == table.to_csv(), name
