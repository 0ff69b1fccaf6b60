"""A whole study without Ray, which is how most tests run one."""

from pathlib import Path

from mmray.analysis.build import build_tables
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.results import Results
from mmray.store.provenance import cohort_values, provenance
from mmray.study.loading import load_study


def run_in_process(study, directory="."):
    job = prepare(load_study(study))
    tables = build_tables(job, evaluate_serially(job).__getitem__)
    values = {name: cohort_values(cohort) for name, cohort in job.cohorts.items()}
    return Results(Path(directory), tables, **provenance(job), values=values.__getitem__)
