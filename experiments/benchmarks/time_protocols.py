"""Every protocol and the sweep on five shapes, and the report and `predict` after `standard`.

No permutations, two cores. The small cohort gets each protocol's whole design. The others get two
splits and the settings of `LIGHT`, so that their times show how the cost grows. The plain script
is timed on one split and one core, beside mmray's cells of one split; for the whole command it is
credited with both cores, and charged for importing pandas and scikit-learn. A long one is stopped
early, and its ratios are then lower bounds. The work of `report` and `predict` is their call from
Python. `PROTOCOLS` and `SHAPES` in the environment pick some, such as `SHAPES="small tall"`.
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
from mmray.runtime.start import ONE_THREAD
from mmray.store.folder import CELLS
from mmray.sweep.run import sweep

MMRAY, CORES = Path(sys.executable).with_name("mmray"), 2
PATIENCE = 12
ONE_CORE = ONE_THREAD | {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
COSTS = "Seconds by command (by Python); peak GB"
RATIOS = "Times as fast as the script: the work / the command"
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
    called = best_time(partial(call, study, folder / "python", cpus=CORES), 1)
    results = mmray.load(out)
    splits = len(results.splits[["task", "split"]].drop_duplicates())
    work = split_seconds(out) / results.splits["task"].nunique()
    script = ["plain_protocols", name, *SHAPES[shape], "light" if light else "full"]
    plain, bound = plain_seconds(script, max(2 * work, PATIENCE), ONE_CORE)
    ratios = plain / work, (start_up(name) + plain * splits / CORES) / seconds
    yield f"`{name}`", entry(seconds, called, peak, bound, ratios)
    if name == "standard":
        for command, function in {
            ("report", out): partial(write_report, results),
            ("predict", out, table, "--out", folder / "new.csv"): partial(results.predict, table),
        }.items():
            (seconds, peak), called = time_command([MMRAY, *command]), best_time(function, 2)
            script = ["plain_outputs", command[0], out, table]
            plain, bound = plain_seconds(script, max(2 * seconds, PATIENCE), {})
            ratios = plain / called, (start_up(command[0]) + plain) / seconds
            yield f"`{command[0]}`", entry(seconds, called, peak, bound, ratios)


def entry(
    seconds: float, called: float, peak: float, bound: str, ratios: tuple[float, float]
) -> dict[str, str]:
    return {
        COSTS: f"{seconds:.1f} ({called:.3g}); {peak / 1e3:.1f}",
        RATIOS: " / ".join(f"{bound}{ratio:.2g}" for ratio in ratios),
    }


def start_up(job: str) -> float:
    """The least that a script imports."""
    imports = "import pandas" if job == "report" else "import pandas, sklearn.ensemble"
    return best_time(partial(subprocess.run, [sys.executable, "-c", imports], check=True), 2)


def split_seconds(out: Path) -> float:
    """Each series' lower median, summed: a worker's first cell also loads the kernels."""
    cells = pd.read_parquet(out / CELLS, columns=["series", "seconds"])
    return cells.groupby("series")["seconds"].quantile(0.5, "lower").sum()


def plain_seconds(arguments: list, limit: float, variables: dict[str, str]) -> tuple[float, str]:
    """A script's own count of its seconds; or the limit, marked as a lower bound."""
    command = [sys.executable, "-m", f"experiments.benchmarks.{arguments[0]}"]
    command += map(str, arguments[1:])
    environment = os.environ | variables | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as script:
        script.stdout.readline()
        try:
            script.wait(limit)
            return float(script.stdout.read()), ""
        except subprocess.TimeoutExpired:
            script.kill()
            return limit, ">"
