"""How often a set is called in public cohorts whose outcomes are shuffled, with the default sets.

python -m experiments.calibration.sets_shuffled [SHUFFLES]
"""

import sys
from dataclasses import replace

import numpy as np

from experiments.benchmarks.harness import SHARED
from experiments.calibration.sets import over_represented, print_row
from mmray.analysis import sets
from mmray.analysis.run import TaskRun
from mmray.api import checked_job

COHORTS = {
    "binary/qmdiab_saliva": {"label": "label"},
    "replication/crc_sinha": {"label": "label"},
    "continuous/sepsis_sofa": {"outcome": {"value": "y"}},
    "survival/gastric_chen_os": {"outcome": {"time": "time", "event": "event"}},
}


def claims(job, seed):
    """Return whether any set moves, stands out or is over-represented after one shuffle."""
    [task] = job.tasks.values()
    shuffled = replace(task, y=np.random.default_rng(seed).permutation(task.y))
    found = sets.tables.build(TaskRun.of(job, shuffled, None))
    members = found["set_members"].set_index("feature")
    z = members["z"].groupby("feature").first()
    columns = [z.index.get_indexer(own) for own in members.groupby("set").groups.values()]
    usual = over_represented(z.to_numpy(), columns, len(task.y))
    return found["sets"]["moves"].any(), found["sets"]["stands_out"].any(), usual.any()


def main(shuffles):
    print("| Cohort | Any set moves | Any stands out | Over-representation |\n" + "|---" * 4 + "|")
    for name, outcome in COHORTS.items():
        cohort = {"table": SHARED / "tidy" / f"{name}.csv", "id": "id"} | outcome
        job = checked_job({"cohorts": {"c": cohort}})
        print_row(name, [claims(job, seed) for seed in range(shuffles)])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
