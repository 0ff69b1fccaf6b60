"""Every protocol and the sweep on five shapes, and the report and `predict` after `standard`.

No permutations, two cores. The small cohort gets each protocol's whole design. The others get two
splits and the settings of `LIGHT`, so that their times show how the cost grows. The plain script
is timed on one split and one core, beside mmray's cells of one split; for the whole command it is
credited with both cores. A long one is stopped early, and its ratios are then lower bounds.
`PROTOCOLS` and `SHAPES` in the environment pick some, such as `SHAPES="small tall"`.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import yaml

import mmray
from experiments.benchmarks.harness import SHAPES, best_time, grid, time_command
from experiments.benchmarks.plain_protocols import LIGHT_EPOCHS, SWEPT, cohort
from mmray.report import write_report
from mmray.results.folder import CELLS
from mmray.runtime.start import ONE_THREAD
from mmray.sweep.run import sweep

MMRAY, CORES = Path(sys.executable).with_name("mmray"), 2
PATIENCE = 12
COSTS = "Seconds by command (by Python); peak GB"
RATIOS = "Times as fast as the script: cells / command"
_NETWORK = {"params": {"epochs": LIGHT_EPOCHS}, "explain": False}
_TEN_FOLDS = {"search": {"folds": 10}}
_FOREST = {"params": {"n_estimators": 100, "max_features": "sqrt"}}
LIGHT = {
    "standard": {},
    "multimodal": {
        "model_settings": {"cnn1d": _NETWORK, "cnn2d": _NETWORK, "random_forest": _FOREST}
    },
    "dweml": {"models": ["dweml_plain"]},
    "stacking": {
        "models": ["stacking"],
        "model_settings": {
            "stacking": {"member_settings": {"search": {"method": "none"}}, "shap": False}
        },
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
    for title in dict.fromkeys(title for cell in cells.values() for title in cell):
        yield grid(title, {at: cell[title] for at, cell in cells.items() if title in cell})


def timed(name: str, shape: str, folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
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
    work = split_seconds(out) / results.splits["task"].nunique()
    plain, bound = plain_seconds(name, shape, light, max(2 * work, PATIENCE))
    ratios = (f"{bound}{plain / own:.2g}" for own in (work, seconds * CORES / splits))
    costs = f"{seconds:.1f}{called}; {peak / 1e3:.1f}"
    yield f"`{name}`", {COSTS: costs, RATIOS: " / ".join(ratios)}
    if name == "standard":
        for command, function in {
            ("report", out): partial(write_report, results),
            ("predict", out, table, "--out", folder / "new.csv"): partial(results.predict, table),
        }.items():
            seconds, peak = time_command([MMRAY, *command])
            costs = f"{seconds:.1f} ({best_time(function, 2):.2g}); {peak / 1e3:.1f}"
            yield f"`{command[0]}`", {COSTS: costs}


def split_seconds(out: Path) -> float:
    """Each series' lower median, summed: a worker's first cell also loads the kernels."""
    cells = pd.read_parquet(out / CELLS, columns=["series", "seconds"])
    return cells.groupby("series")["seconds"].quantile(0.5, "lower").sum()


def plain_seconds(name: str, shape: str, light: bool, limit: float) -> tuple[float, str]:
    command = [sys.executable, "-m", "experiments.benchmarks.plain_protocols", name]
    command += [*map(str, SHAPES[shape]), "light" if light else "full"]
    one_thread = os.environ | ONE_THREAD | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    one_thread |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=one_thread) as script:
        script.stdout.readline()
        try:
            return float(script.communicate(timeout=limit)[0]), ""
        except subprocess.TimeoutExpired:
            script.kill()
            return limit, ">"
