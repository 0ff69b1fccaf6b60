"""A whole study without Ray, which is how most tests run one."""

from pathlib import Path

from mmray.analysis.build import build_tables
from mmray.api import checked_job
from mmray.evaluation.serial import evaluate_serially
from mmray.results import Results
from mmray.store.provenance import cohort_values, provenance


def run_in_process(study, directory="."):
    job = checked_job(study)
    tables = build_tables(job, evaluate_serially(job).__getitem__)
    values = {name: cohort_values(cohort) for name, cohort in job.cohorts.items()}
    return Results(Path(directory), tables, **provenance(job), values=values.__getitem__)
