"""What can be checked of `cluster.yaml` without a cloud.

python -m experiments.cluster.launcher [schema] [setup] [scaling]

`setup` needs `uv` and a package index.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.runtime.lab import ADDRESS, Lab, why_not
from tests.runtime.studies import (
    MMRAY,
    ROOT,
    descendants,
    study_file,
    unruly,
    wait_for,
)

CONFIG = yaml.safe_load((ROOT / "cluster.yaml").read_text())
BUILD = """
uv build --quiet --wheel --out-dir {dist}
uv pip compile --quiet pyproject.toml --extra cluster --python-version {python} \
    --python-platform x86_64-manylinux_2_39 --output-file {dist}/requirements.txt > /dev/null
"""
_FAKE_PROVIDER = "ray.autoscaler._private.fake_multi_node"
_FAKE_HEAD = "f" * 51 + "00000"


def schema():
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(CONFIG)
    validate_config(prepare_config(CONFIG))
    print("cluster.yaml passes Ray's validation, as written and with Ray's defaults filled in")


def setup():
    """Twice, as a second `ray up` would, in an empty home folder."""
    with tempfile.TemporaryDirectory() as home:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        build = BUILD.format(dist=Path(home, "mmray-dist"), python=python)
        subprocess.run(["bash", "-ec", build], cwd=ROOT, check=True)
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VIRTUAL"))}
        clean |= {"HOME": home, "PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin"}
        check = (
            "which mmray ray && test $RAY_USAGE_STATS_ENABLED = 0 && mmray --help > /dev/null"
            " && python -c 'import boto3, ray.job_submission, mmray.runtime.scheduler'"
        )
        for command in [*CONFIG["setup_commands"] * 2, check]:
            line = ["bash", "-c", f"source ~/.bashrc 2> /dev/null; {command}"]
            subprocess.run(line, env=clean, cwd=home, check=True)
    print("The set-up commands work")


def scaling():
    """The file's own node types and settings, with small nodes and a short idle time."""
    with Lab() as lab:
        types = CONFIG["available_node_types"]
        config = CONFIG | {
            "provider": {
                # By its path, as Ray's wheel lacks the defaults of the type `fake_multinode`.
                "type": "external",
                "module": f"{_FAKE_PROVIDER}.node_provider.FakeMultiNodeProvider",
                "gcs_address": ADDRESS,
                "head_node_id": _FAKE_HEAD,
                "launch_multiple": True,
                "use_node_id_as_ip": True,
                "disable_node_updaters": True,
                "disable_launch_config_check": True,
            },
            "max_workers": 2,
            "idle_timeout_minutes": 0.25,
            "head_node_type": "ray.head.default",
            "available_node_types": {
                "ray.head.default": types["head"] | {"max_workers": 0},
                "worker": types["worker"]
                | {"max_workers": 2, "resources": {"CPU": 1, "object_store_memory": 10**8}},
            },
            "file_mounts": {},
        }
        (lab.folder / "fake.yaml").write_text(json.dumps(config))
        fake = {"RAY_FAKE_CLUSTER": "1", "RAY_enable_autoscaler_v2": "1"}
        fake |= dict.fromkeys(
            ["RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"], _FAKE_HEAD
        )
        lab.start_head(f"--autoscaling-config={lab.folder}/fake.yaml", cpus=1, environment=fake)

        def workers():
            nodes = descendants(lab.head.first_process.pid)
            return sum(process.name() == "raylet" for process in nodes) - 1

        models = {"slow": unruly(seconds=1.0)}
        study = study_file(lab.folder / "study", model_settings=models, permutations=39)
        print(f"{workers()} workers before the study", flush=True)
        run = lab.head.spawn(
            *MMRAY, "run", study, "--out", lab.folder / "out", "--address", ADDRESS
        )
        wait_for(lambda: workers() == 2 or run.poll() is not None, 600)
        assert run.poll() is None, run.communicate()[0]
        print("2 workers during it", flush=True)
        output, start = run.communicate()[0], time.monotonic()
        assert run.returncode == 0, output
        wait_for(lambda: not workers())
        print(f"0 workers {time.monotonic() - start:.0f} s after it")


if __name__ == "__main__":
    names = sys.argv[1:] or ["schema", "setup", "scaling"]
    if "scaling" in names and (reason := why_not()):
        sys.exit(reason)
    for name in names:
        globals()[name]()
