"""The lupus study without permutations: mmray's whole command beside the plain script.

The plain script takes about 25 minutes.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import yaml

import mmray
from experiments.benchmarks.harness import SHARED, Comparison, time_command


def run() -> Iterator[Comparison]:
    text = (Path(__file__).parents[1] / "lupus.yaml").read_text()
    study = yaml.safe_load(text.replace("../../shared", str(SHARED.resolve())))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.yaml").write_text(yaml.safe_dump(study | {"permutations": 0}))
        command = [sys.executable, "-m", "mmray", "run", folder / "study.yaml", "--cpus", "2"]
        # The first run may compile the numba kernels, which happens once per installation.
        runs = [time_command([*command, "--out", folder / f"out{n}"]) for n in range(4)][1:]
        seconds, megabytes = sorted(runs)[1]
        plain = [sys.executable, "-m", "experiments.benchmarks.plain_multimodal", "--out", folder]
        peer_seconds, peer_megabytes = time_command(plain)
        both = {
            "mmray": mmray.load(folder / "out1").scores,
            "plain": pd.read_csv(folder / "scores.csv"),
        }
    aucs = {
        key: t.groupby(["model", "modality"])["auc"].agg(["mean", "std"]) for key, t in both.items()
    }
    print(pd.concat(aucs, axis=1).round(3), file=sys.stderr)
    gap = (aucs["mmray"]["mean"] - aucs["plain"]["mean"]).abs().max()
    peaks = f"peak {megabytes:,.0f} and {peer_megabytes:,.0f} MB"
    note = f"median of 3; mean AUCs within {gap:.3f}; {peaks}"
    yield Comparison(
        "Lupus, 120 cells: whole command", "plain script", seconds, peer_seconds, 20, note
    )
