"""The record of a run's origin: the resolved study, the software and the inputs."""

from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from mmray.cohorts.cohort import Cohort
from mmray.design.job import Job
from mmray.design.versions import versions


def provenance(job: Job) -> dict[str, Any]:
    study = job.study.model_dump(exclude={"cohorts", "model_settings"})
    cohorts = {n: spec.model_dump(exclude_unset=True) for n, spec in job.study.cohorts.items()}
    return {
        "study": to_jsonable_python({"cohorts": cohorts} | study, fallback=_described),
        "versions": versions(),
        "inputs": {name: cohort.inputs for name, cohort in job.cohorts.items()},
    }


def cohort_values(cohort: Cohort) -> pd.DataFrame:
    frames = [*(block.features for block in cohort.blocks.values()), cohort.annotations]
    values = pd.concat(frames, axis=1)
    return values.loc[:, ~values.columns.duplicated()]


def _described(value: object) -> str:
    return "DataFrame" if isinstance(value, pd.DataFrame) else repr(value)
