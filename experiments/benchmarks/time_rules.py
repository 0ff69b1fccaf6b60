"""The rules paper's evaluation on a simulated cohort of its size, against plain scikit-learn.

Three models, 100 splits and 1,000 permutations. The script would take hours, so it is timed on a
sample and credited with perfect use of every core.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

import mmray
from experiments.benchmarks.harness import Comparison, time_command
from experiments.benchmarks.plain_rules import one_split
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.study.loading import load_study

SPLITS, PERMUTATIONS, CORES = 100, 1000, 2
MODELS = ("chi2_logistic", "rules_1d", "rules_2d")


def cohort() -> pd.DataFrame:
    """86 cases and 24 controls, with ten informative metabolites among 184."""
    table = simulate(172, 184, informative=10, metabolite_effect=1.2).drop(columns=list(CLINICAL))
    return table.drop(table.query("label == 'control'").index[24:])


def study(table: object, **changes: object) -> dict[str, object]:
    cohorts = {"simulated": {"table": table, "id": "id", "label": "label"}}
    return {"protocol": "rules", "cohorts": cohorts, **changes}


def run() -> Iterator[Comparison]:
    yield whole_command()
    yield published_filter()


def whole_command() -> Comparison:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cohort().to_csv(folder / "cohort.csv", index=False)
        (folder / "study.yaml").write_text(yaml.safe_dump(study("cohort.csv")))
        command = [Path(sys.executable).with_name("mmray"), "run", folder / "study.yaml"]
        seconds, peak = time_command([*command, "--out", folder / "out", "--cpus", str(CORES)])
        f1 = mmray.load(folder / "out").rule_summary["f1"]
    peer, sample = plain_seconds(published=False, draws=300)
    note = f"whole command, {peak:,.0f} MB, F1 {np.round(f1, 2).tolist()}; script: {sample}"
    return Comparison("The whole evaluation", "scikit-learn", seconds, peer / CORES, 20, note)


def published_filter() -> Comparison:
    """The paper's filter passes noise, so most permuted fits go on to mine and regress."""
    splits, permutations = 5, 40
    settings = {model: {"params": {"filter_test": "published"}} for model in MODELS}
    sample = {"splits": {"repeats": splits}, "permutations": permutations}
    job = prepare(load_study(study(cohort(), model_settings=settings, **sample)))
    with threadpool_limits(1):
        evaluate_serially(job, job.series[-1:])
        cells = pd.concat(table.to_pandas() for table in evaluate_serially(job).values())
    null, real = cells.groupby(cells["permutation"] == 0)["seconds"].mean() * len(MODELS)
    peer, timed = plain_seconds(published=True, draws=20)
    return Comparison(
        "Its fits with the published filter, one core",
        "scikit-learn",
        SPLITS * (real + PERMUTATIONS * null),
        peer,
        20,
        f"mmray: from {splits} splits x {permutations} permutations; script: {timed}",
    )


def plain_seconds(published: bool, draws: int) -> tuple[float, str]:
    """The script's time on one core, from two real splits and `draws` permuted ones."""
    table, rng = cohort(), np.random.default_rng(0)
    X, y = table.iloc[:, 2:].to_numpy(), (table["label"] == "case").to_numpy(int)
    with threadpool_limits(1):
        start = time.process_time()
        f1 = np.mean([one_split(X, y, seed, published)[0] for seed in range(2)], axis=0)
        middle = time.process_time()
        passed = sum(one_split(X, rng.permutation(y), seed, published)[1] for seed in range(draws))
        real, null = (middle - start) / 2, (time.process_time() - middle) / draws
    sample = f"from 2 splits (F1 {f1.round(2).tolist()}) and {draws} permuted, {passed} with a fit"
    return SPLITS * (real + PERMUTATIONS * null), sample
