"""Evaluating cells one after another in this process, for tests and simulations."""

from collections.abc import Iterable
from itertools import product

import pyarrow as pa

from mmray.design.job import Job
from mmray.design.plan import Series, with_members
from mmray.evaluation.cell import Evaluator
from mmray.evaluation.records import Cell, to_arrow


def evaluate_serially(job: Job, series: Iterable[Series] | None = None) -> dict[str, pa.Table]:
    """The cells of the given series, by default the job's, under each series' key."""
    evaluators = {key: Evaluator(t, job.matrices[t.cohort]) for key, t in job.fitted_tasks.items()}
    done: dict[str, dict[tuple[int, int], Cell]] = {}
    for one in with_members(job.series if series is None else series):
        cells = done.setdefault(one.key, {})
        for at in product(range(one.splits), range(one.permutations + 1)):
            if at not in cells:
                members = {name: done[member.key][at] for name, member in one.members.items()}
                cells[at] = evaluators[one.task].evaluate(one, *at, members)
    return {key: to_arrow(list(cells.values())) for key, cells in done.items()}
