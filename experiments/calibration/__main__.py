"""Measure mmray's error rates and power on simulated cohorts, beside the published recipe's.

A setting is `question:layout`. Results are kept in the scratch folder, so a second run goes on
where the first stopped; empty the folder after changing the code.
"""

import argparse
import json
import zlib
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import yaml
from scipy.special import ndtri

from experiments.calibration.cohorts import LAYOUTS
from experiments.calibration.tables import markdown
from experiments.calibration.trial import Method, trial

SETTINGS = [
    *(f"noise:{layout}" for layout in LAYOUTS),
    "dominant:independent",
    *(
        f"{q}:{layout}"
        for q in ("following", "separating")
        for layout in ("independent", "repeated")
    ),
    "power:independent",
    *(f"auc_{auc}:{layout}" for auc in (0.8, 0.97) for layout in LAYOUTS),
]
_PILOT = 1_000_000
"""Pilot cohorts are numbered from here, apart from those that are counted."""


def shift_for(method: Method, question: str, layout: str) -> float:
    """The planted features' shift in SD: for an AUC, what gives about that in pilot cohorts."""
    if not question.startswith("auc_"):
        return float(question == "power")
    if layout in ("one_split", "kennard_stone"):
        layout = "independent"
    wanted, shift = ndtri(float(question.removeprefix("auc_"))), 1.2
    for _ in range(3):
        pilots = [trial(method, question, layout, shift, _PILOT + n) for n in range(8)]
        auc = np.mean([np.reshape(one["intervals"], (2, -1))[:, 0] for one in pilots])
        shift *= (wanted / ndtri(np.clip(auc, 0.55, 0.999))) ** 0.7
    return shift


def trials_of(method: Method, setting: str, folder: Path, cohorts: int) -> list[dict]:
    question, layout = setting.split(":")
    path = folder / f"{question}-{layout}.jsonl"
    found = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    for number in range(len(found), cohorts):
        shift = found[0]["shift"] if found else shift_for(method, question, layout)
        found.append(trial(method, question, layout, shift, number) | {"shift": shift})
        with path.open("a") as file:
            print(json.dumps(found[-1]), file=file)
    return found


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.calibration", description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--protocol", default=Method.protocol)
    parser.add_argument("--model", default=Method.model)
    parser.add_argument("--permutations", type=int, default=19, help="0: the signal test")
    parser.add_argument("--cohorts", type=int, default=200, help="0 prints what is there")
    parser.add_argument("--settings", nargs="+", default=["*"], help="such as 'noise:*'")
    parser.add_argument("--changes", type=yaml.safe_load, default={}, help="YAML for every study")
    options = parser.parse_args()
    method = Method(options.protocol, options.model, options.permutations, options.changes)
    folder = options.scratch / f"{method.model}-{zlib.crc32(repr(method).encode()):08x}"
    folder.mkdir(parents=True, exist_ok=True)
    chosen = dict.fromkeys(
        s for pattern in options.settings for s in SETTINGS if fnmatch(s, pattern)
    )
    found = {tuple(s.split(":")): trials_of(method, s, folder, options.cohorts) for s in chosen}
    print(markdown({setting: trials for setting, trials in found.items() if trials}))


main()
