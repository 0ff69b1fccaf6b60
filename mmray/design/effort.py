"""An estimate of a job's time and memory, for which nothing is fitted.

The constants were measured on the machine of docs/figures.md, with the kernels compiled.
"""

from typing import NamedTuple

from mmray.design.job import Job
from mmray.design.plan import Series, with_members

# Seconds of the work that is not shared out: starting Ray, the statistics and the report.
_START, _PER_MODEL, _PER_VALUE, _PER_IMPORTANCE = 6.5, 0.1, 2.5e-6, 6e-6
_PER_REAL_CELL = 0.003
_LOADING_TENSORFLOW, _COMPILING_A_NETWORK = 5.0, 1.0
# Gigabytes, of a process before it has data and for each value of the cohorts.
_HEAD, _WORKER, _TENSORFLOW = 1.1, 0.35, 0.55
_HEAD_PER_VALUE, _WORKER_PER_VALUE = 1.2e-7, 5e-8


class Effort(NamedTuple):
    """`gigabytes` is the peak, summed over the processes."""

    cells: int
    seconds: float
    gigabytes: float


def effort(job: Job, cpus: int) -> Effort:
    """Return what the whole job should take in a new folder."""
    distinct = {s.key: s for s in sorted(with_members(job.series), key=lambda s: s.cells)}.values()
    networks = any(series.recipe.is_network for series in distinct)
    values = [matrix.size for matrix in job.matrices.values()]
    main = [series for series in job.series if series.purpose == "main"]
    importances = sum(s.splits * len(job.tasks[s.task].modalities[s.modality]) for s in main)
    alone = _START + _PER_MODEL * len(main) + _PER_VALUE * sum(values)
    alone += _PER_IMPORTANCE * importances + _LOADING_TENSORFLOW * networks
    cells = sum(series.cells for series in distinct)
    workers = max(min(cpus, cells), 1)
    worker = _WORKER + _TENSORFLOW * networks + _WORKER_PER_VALUE * max(values)
    return Effort(
        cells,
        alone + sum(map(_processor_seconds, distinct)) / workers,
        _HEAD + _HEAD_PER_VALUE * sum(values) + workers * worker,
    )


def _processor_seconds(series: Series) -> float:
    recipe = series.recipe
    once = series.splits * _PER_REAL_CELL + _COMPILING_A_NETWORK * recipe.is_network
    return (once + series.cells * recipe.cost) * recipe.cpus
