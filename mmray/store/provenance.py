"""What a run was made from: the resolved study, the software and the inputs."""

import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from mmray.cohorts.cohort import Cohort
from mmray.design.job import Job
from mmray.design.plan import code_version

_LIBRARIES = (
    *("mmray", "ray", "numpy", "pandas", "pyarrow", "scipy", "numba", "scikit-learn"),
    *("imbalanced-learn", "tensorflow", "tensorflow-cpu"),
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "code": code_version()}
    for library in _LIBRARIES:
        try:
            found[library.removesuffix("-cpu")] = version(library)
        except PackageNotFoundError:
            continue
    return found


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
