"""The sets of a study, from the names to the tables, against gseapy with permuted labels."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.benchmarks.harness import Comparison, best_time
from mmray.analysis import sets
from mmray.analysis.run import TaskRun
from mmray.api import checked_job
from mmray.sets.measured import measured_sets
from mmray.stats.set_tests import SET_PERMUTATIONS

SETS = 300


def run() -> Iterator[Comparison]:
    for rows, features in ((200, 1_000), (100, 5_000), (1_000, 5_000)):
        with tempfile.TemporaryDirectory() as folder:
            yield from _compared(rows, features, Path(folder) / "sets.gmt")


def _compared(rows: int, features: int, file: Path) -> Iterator[Comparison]:
    import gseapy

    rng, names = np.random.default_rng(0), [f"M{number}" for number in range(features)]
    table = pd.DataFrame(rng.lognormal(8, 1, (rows, features)), columns=names).rename("s{}".format)
    labels = np.resize(["case", "control"], rows).tolist()
    listed = {f"set {n}": rng.choice(names, rng.integers(5, 50), False) for n in range(SETS)}
    file.write_text("\n".join("\t".join([name, "", *own]) for name, own in listed.items()))
    cohort = {"table": table.assign(label=labels).reset_index(), "id": "index", "label": "label"}
    job = checked_job({"cohorts": {"c": cohort}, "sets": file})

    def ours() -> None:
        job.sets = measured_sets(job.cohorts, job.study.sets, file.parent)
        found = sets.tables.build(TaskRun.of(job, *job.tasks.values(), None))
        assert len(found["sets"]) == SETS

    def gsea() -> None:
        settings = {"permutation_num": SET_PERMUTATIONS, "min_size": 3, "threads": 1}
        gseapy.gsea(np.log2(table).T, str(file), labels, permutation_type="phenotype", **settings)

    name = f"{SETS} sets, {rows:,} x {features:,}"
    yield Comparison(name, "gseapy.gsea", best_time(ours), best_time(gsea, 1), 2, "one thread")
