"""Every protocol and the sweep on five shapes, and the report and `predict` after `standard`.

No permutations, two cores. The small cohort gets each protocol's whole design. The others get two
splits and the settings of `LIGHT`, so that their times show how the cost grows. The plain script
is timed on one split, credited with both cores, and stopped once it is twice as slow.
`PROTOCOLS` and `SHAPES` in the environment pick some, such as `SHAPES="small tall"`.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import yaml

import mmray
from experiments.benchmarks.harness import SHAPES, best_time, grid, time_command
from experiments.benchmarks.plain_protocols import LIGHT_EPOCHS, SWEPT, cohort
from mmray.report import write_report
from mmray.sweep.run import sweep

MMRAY, CORES = Path(sys.executable).with_name("mmray"), 2
_NETWORK, _TEN_FOLDS = {"params": {"epochs": LIGHT_EPOCHS}}, {"search": {"folds": 10}}
_FOREST = {"params": {"n_estimators": 100, "max_features": "sqrt"}}
LIGHT = {
    "standard": {},
    "multimodal": {
        "model_settings": {"cnn1d": _NETWORK, "cnn2d": _NETWORK, "random_forest": _FOREST}
    },
    "dweml": {"models": ["dweml_plain"]},
    "stacking": {
        "models": ["stacking"],
        "model_settings": {"stacking": {"member_settings": {"search": {"method": "none"}}}},
    },
    "rules": {},
    "chemometrics": {"model_settings": {"plsda": _TEN_FOLDS, "simca": _TEN_FOLDS}},
    "sweep": {},
}


def run() -> Iterator[str]:
    cells = {}
    for shape in os.environ.get("SHAPES", "").split() or SHAPES:
        for name in os.environ.get("PROTOCOLS", "").split() or LIGHT:
            with tempfile.TemporaryDirectory() as folder:
                for job, cell in timed(name, shape, Path(folder)):
                    cells[job, "{:,} x {:,}".format(*SHAPES[shape])] = cell
                    print(job, shape, cell, file=sys.stderr, flush=True)
    yield grid("Seconds by command (by Python); peak GB; times as fast as the script", cells)


def timed(name: str, shape: str, folder: Path) -> Iterator[tuple[str, str]]:
    light, table, out = shape != "small", folder / "cohort.parquet", folder / "command"
    cohort(*SHAPES[shape]).to_parquet(table)
    study = {"cohorts": {"simulated": {"table": str(table), "id": "id", "label": "label"}}}
    study |= {"protocol": name, "permutations": 0, "shuffles": 0}
    if name == "sweep":
        study |= {"protocol": "dweml", "sweep": {"model": "xgboost", "space": SWEPT}}
    if light:
        study |= LIGHT[name] | {"splits": {"method": "holdout", "repeats": 2, "test_size": 0.3}}
    (file := folder / "study.yaml").write_text(yaml.safe_dump(study))
    verb, call = ("sweep", sweep) if name == "sweep" else ("run", mmray.run)
    seconds, peak = time_command([MMRAY, verb, file, "--out", out, "--cpus", str(CORES)])
    results, called = mmray.load(out), ""
    if shape == "small" or name == "standard":  # The command is a thin shell around the call.
        called = f" ({best_time(partial(call, study, folder / 'python', cpus=CORES), 1):.1f})"
    splits = len(results.splits[["task", "split"]].drop_duplicates())
    ratio = plain_ratio(name, shape, light, seconds * CORES / splits)
    yield f"`{name}`", f"{seconds:.1f}{called}; {peak / 1e3:.1f}; {ratio}"
    if name == "standard":
        for command, function in {
            ("report", out): partial(write_report, results),
            ("predict", out, table, "--out", folder / "new.csv"): partial(results.predict, table),
        }.items():
            seconds, peak = time_command([MMRAY, *command])
            yield (
                f"`{command[0]}`",
                f"{seconds:.1f} ({best_time(function, 2):.2g}); {peak / 1e3:.1f}",
            )


def plain_ratio(name: str, shape: str, light: bool, seconds: float) -> str:
    """`seconds` is mmray's time for one split on one core."""
    command = [sys.executable, "-m", "experiments.benchmarks.plain_protocols", name]
    command += [*map(str, SHAPES[shape]), "light" if light else "full"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=one_thread) as script:
        script.stdout.readline()
        try:
            ratio = float(script.communicate(timeout=2 * seconds)[0]) / seconds
        except subprocess.TimeoutExpired:
            script.kill()
            return "over 2"
    return f"{ratio:.2g} (short)"
