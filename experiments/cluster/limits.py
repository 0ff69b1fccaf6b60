"""Runs that meet a limit of the machine.

python -m experiments.cluster.limits [memory] [disk] [resources]
"""

import sys

import psutil

import mmray
from mmray.common.errors import MODEL_MEMORY
from tests.runtime.lab import ADDRESS, Lab, why_not
from tests.runtime.studies import (
    MMRAY,
    assert_tables_of_a_plain_loop,
    seed_of_split,
    study_file,
    unruly,
)

LOCAL = ("--cpus", 2)


def run(lab, study, out, *options, **expected):
    return lab.head.run(*MMRAY, "run", study, "--out", out, *options, **expected).strip()


def memory(lab):
    """Ray's memory monitor is told that the machine is full at 3 GB more than it now holds."""
    models = {"greedy": unruly(fault="memory", seed=seed_of_split(2)), "calm": unruly(seconds=2)}
    study, held = study_file(lab.folder / "study", model_settings=models), psutil.virtual_memory()
    full = {"RAY_memory_usage_threshold": f"{1 - (held.available - 3e9) / held.total:.3f}"}
    run(lab, study, lab.folder / "out", *LOCAL, environment=full, status=1)
    statuses = mmray.load(lab.folder / "out").scores.groupby("model")["status"].agg(list)
    expected = {"greedy": ["ok", "ok", MODEL_MEMORY, "ok"], "calm": ["ok"] * 4}
    assert statuses.to_dict() == expected, statuses.to_dict()
    print("The cell that ran out of memory failed alone")


def disk(lab):
    models = {"slow": unruly(seconds=0.05)}
    study, small = study_file(lab.folder / "study", model_settings=models, permutations=29), "disk"
    (lab.folder / small).mkdir()
    lab.head.run("mount", "-t", "tmpfs", "-o", "size=32k", "none", lab.folder / small)
    out = lab.folder / small / "out"
    said = run(lab, study, out, *LOCAL, status=1)
    assert "No space left on device" in said, said
    lab.head.run("mount", "-o", "remount,size=50m", lab.folder / small)
    print(said, lab.head.run(*MMRAY, "status", out).splitlines()[1], sep="\n")
    run(lab, study, out, *LOCAL)
    lab.head.run("cp", "-r", out, lab.folder / "copy")
    assert_tables_of_a_plain_loop(lab.folder / "copy", study)
    print("With room again, the run resumed and gave the tables of a plain loop")


def resources(lab):
    models = {
        "plsda": {},
        "wide": unruly() | {"cpus": 2},
        "on_gpu": unruly(scale=False) | {"gpus": 1},
    }
    study, out = study_file(lab.folder / "study", model_settings=models), lab.folder / "out"
    print(run(lab, study, out, *LOCAL, status=2))
    lab.start_head()
    lab.add_worker("--num-gpus=1", cpus=2)
    run(lab, study, out, "--address", ADDRESS)
    assert_tables_of_a_plain_loop(out, study)
    print("On a node with two CPUs and a declared GPU, all three kinds of model ran")


def main(names):
    for name in names:
        with Lab() as lab:
            globals()[name](lab)


if __name__ == "__main__":
    sys.exit(why_not() or main(sys.argv[1:] or ["memory", "disk", "resources"]))
