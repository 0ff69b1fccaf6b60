"""How far one head goes.

PYTHONPATH=. python -m experiments.cluster.scale [million] [costs] [slots] [speedup]
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil

import mmray
from experiments.cluster.sleepers import ChattyTrial, SleepingTrial
from experiments.cluster.studies import report_same
from mmray.design.job import prepare
from mmray.evaluation.records import from_arrow
from mmray.runtime.backlog import Backlog
from mmray.runtime.session import Session
from mmray.study.loading import load_study
from tests.runtime.studies import (
    COLLECTOR,
    ENVIRONMENT,
    MMRAY,
    descendants,
    stored_files,
    study_file,
    table_files,
    unruly,
    wait_for,
)

MILLION = {"splits": {"repeats": 100}, "permutations": 999, "seeds": list(range(10))}
_PARTS = {"collector": COLLECTOR, "gcs": "gcs_server", "raylet": "raylet/raylet --"}


@contextmanager
def sleeping(folder, seconds, cpus, **settings):
    model = unruly(seconds=seconds)
    job = prepare(load_study(study_file(folder, model_settings={"asleep": model}, **settings)))
    with (
        mock.patch("mmray.runtime.scheduler.PackTrial", SleepingTrial),
        Session(job, folder / "asleep", cpus=cpus) as session,
    ):
        yield session, job.series


def million(folder):
    line = [*MMRAY, "run", study_file(folder, **MILLION), "--out", folder / "out", "--cpus", "2"]
    start, run = time.monotonic(), subprocess.Popen(line, env=ENVIRONMENT)
    wait_for(lambda: stored_files(folder / "out"))
    first, held = time.monotonic() - start, psutil.Process(run.pid).memory_info().rss
    run.terminate()
    run.wait()
    print(f"A million PLS-DA cells: first stored after {first:.1f} s, driver {held / 1e6:.0f} MB")
    with sleeping(folder, 0, 2, **MILLION) as (session, series):
        start = time.monotonic()
        session.evaluate([series])
        seconds, collector = time.monotonic() - start, _parts()["collector"].memory_info().rss
        done = sum(len(session.cells(one.key)) for one in series)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(
        f"{done:,} empty cells in {seconds:.0f} s: driver's peak {peak:.0f} MB, collector "
        f"{collector / 1e6:.0f} MB"
    )


def costs(folder, count=300):
    """CPU time on the head of a trial with one result, and of each further result."""
    with sleeping(folder, 0.003, 2, splits={"repeats": 1}) as (session, [first]):
        session.evaluate([[first]])
        for what, patch in {
            "trial": mock.patch.object(Backlog, "_count", return_value=1),
            "result": mock.patch("mmray.runtime.scheduler.PackTrial", ChattyTrial),
        }.items():
            marks = []

            def stages(what=what, marks=marks):
                for cells in (10, 10 + count):  # The first stage starts the workers.
                    yield [replace(first, key=what, splits=cells)]
                    marks.append(_cpu_seconds())

            with patch:
                session.evaluate(stages())
            spent = (marks[1] - marks[0]) / count * 1000
            print(f"CPU ms per {what}:", spent.round(1).to_dict())


def slots(folder, cpus=48, seconds=0.25, permutations=229):
    design = {"splits": {"repeats": 100}, "permutations": permutations}
    with sleeping(folder, seconds, cpus, **design) as (session, [series]):
        session.evaluate([[series]])
        start, end, worker = np.array([c.scores for c in from_arrow(session.cells(series.key))]).T
    joined = pd.Series(start).groupby(worker).min()
    print(f"{len(start):,} cells of {seconds} s on {len(joined)} workers")
    for what, since in {"first": joined.min(), "last": joined.max()}.items():
        busy = (end - np.maximum(start, since)).clip(0).sum() / (cpus * (end.max() - since))
        print(f"  {busy:.1%} busy in the {end.max() - since:.0f} s from the {what} worker's start")


def speedup(folder, permutations=399):
    study = study_file(
        folder, models=["random_forest"], splits={"repeats": 10}, permutations=permutations
    )
    mmray.simulate(100, 20, seed=2).to_csv(folder / "cohort.csv", index=False)
    seconds = {}
    for cpus in ("2", "1"):
        start, line = time.monotonic(), [*MMRAY, "run", study, "--cpus", cpus]
        subprocess.run([*line, "--out", folder / cpus], check=True, stdout=subprocess.DEVNULL)
        seconds[cpus] = time.monotonic() - start
    report_same("One worker and two", folder / "1", table_files(folder / "2"))
    one, two = seconds["1"], seconds["2"]
    print(f"The whole command: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times")


def _parts():
    own = descendants(psutil.Process().pid)
    found = {
        name: next(p for p in own if title in " ".join(p.cmdline()[:2]))
        for name, title in _PARTS.items()
    }
    return {"driver": psutil.Process()} | found


def _cpu_seconds():
    return pd.Series({name: sum(p.cpu_times()[:2]) for name, p in _parts().items()})


if __name__ == "__main__":
    for name in sys.argv[1:] or ["million", "costs", "slots", "speedup"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
