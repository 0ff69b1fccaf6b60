"""What a command costs before any work, beside the least that its libraries allow."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from experiments.benchmarks.harness import SHAPES, Comparison, best_time, time_command
from mmray.cohorts.simulate import CLINICAL, simulate

EMPTY_TYPER = "import typer\ndef main(): pass\ntyper.run(main)"
# Under mmray's guarded start, which is also quicker than Ray's own.
MINIMAL_RAY = """
import sys
from mmray.runtime.start import ray_started

with ray_started(2):
    import pyarrow, ray.data
    from ray import tune

    ray.data.from_blocks([pyarrow.table({"x": range(80)})])
    tune.run(lambda config: None, num_samples=2, storage_path=sys.argv[1], verbose=0)
"""


def run() -> Iterator[Comparison]:
    mmray = Path(sys.executable).with_name("mmray")
    helps = ([mmray, "--help"], [sys.executable, "-c", EMPTY_TYPER, "--help"])
    yield Comparison("`mmray --help`", "an empty Typer program", *map(_quick, helps), 0.5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(*SHAPES["small"]).drop(columns=list(CLINICAL)).to_csv(
            folder / "t.csv", index=False
        )
        refused = [mmray, "run", folder / "t.csv", "--label", "lable", "--out", folder / "no"]
        yield Comparison("Refusing a misspelt label", "the limit", _quick(refused), 2, 1)
        cohorts = {"small": {"table": "t.csv", "id": "id", "label": "label"}}
        study = {"protocol": "multimodal", "models": ["plsda"], "cohorts": cohorts}
        (folder / "study.yaml").write_text(yaml.safe_dump(study | {"permutations": 0}))
        ours, minimal = [], []
        for number in range(3):
            out = folder / f"out{number}"
            ours.append(time_command([mmray, "run", folder / "study.yaml", "--out", out])[0])
            minimal.append(time_command([sys.executable, "-c", MINIMAL_RAY, folder / "tune"])[0])
    seconds = map(statistics.median, (ours, minimal))
    yield Comparison("A one-model study, 80 x 30", "Ray with two empty trials", *seconds, 0.67)


def _quick(command: list) -> float:
    return best_time(lambda: subprocess.run(command, capture_output=True, check=False), 5)
