"""What the experiments share: their simulated studies, and a check of their tables."""

import subprocess
from io import BytesIO

import pandas as pd

from tests.runtime.studies import ENVIRONMENT, MMRAY, study_file, table_files, unruly


def mixed_study(folder, seconds=0.05, permutations=19):
    """PLS-DA slowed down, so that there is time for faults, and an ensemble that waits for it."""
    settings = {
        "slow": unruly(seconds=seconds),
        "ensemble": {"members": ["slow", "naive_bayes"], "out_of_fold": 2},
    }
    return study_file(
        folder,
        model_settings=settings,
        permutations=permutations,
        analyses=["summary", "comparisons", "permutation", "features", "stability"],
    )


def run_locally(command, study, out):
    line = [*MMRAY, command, study, "--out", out, "--cpus", "2"]
    subprocess.run(line, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
    return table_files(out)


def report_same(what, out, expected):
    found = table_files(out)
    ours, theirs = _timeless(found), _timeless(expected)
    different = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    assert not different, f"{what}: {different} differ"
    print(f"{what}: all {len(found)} tables are the same, byte for byte", flush=True)


def _timeless(tables):
    """Without the one column that holds processor time."""
    if work := tables.get("sweep_work.csv"):
        work = pd.read_csv(BytesIO(work)).drop(columns="seconds").to_csv()
    return tables | {"sweep_work.csv": work}
