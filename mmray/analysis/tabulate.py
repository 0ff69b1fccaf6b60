"""From a job's stored cells to the tables in its folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mmray.analysis.build import Runs, build_tables
from mmray.design.job import Job
from mmray.store.cells import Store
from mmray.store.folder import save_run
from mmray.store.provenance import cohort_values, provenance


def tabulate(
    job: Job,
    store: Store,
    directory: Path,
    extra: Mapping[str, pd.DataFrame],
    begun: Runs | None = None,
) -> None:
    tables = build_tables(job, store.cells, begun) | dict(extra)
    values = {name: cohort_values(cohort) for name, cohort in job.cohorts.items()}
    save_run(directory, tables, values, provenance(job) | {"series": [s.key for s in job.series]})
