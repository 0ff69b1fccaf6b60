"""The tables that span cohorts: which effects replicate, and whether the model travels."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.cohort import failures
from mmray.analysis.run import CellSource, TaskRun
from mmray.design.job import Job
from mmray.design.replication import PURPOSE, Comparison
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.intervals import interval
from mmray.stats.meta import in_two_cohorts, random_effects
from mmray.stats.significance import LEVEL

_OF_EACH_COHORT = ["effect", "standard_error", "p_value"]


def across_cohorts(
    job: Job, source: CellSource, effects: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield named tables, led by `cohort` and `task`, from every task's `standardised_effects`."""
    assert job.replication
    for comparison in job.replication.comparisons:
        members = pd.DataFrame([t.key for t in comparison.tasks.values()], None, ["cohort", "task"])
        matches = members.merge(job.replication.matches)
        runs = {pair: _run(job, comparison, pair, source) for pair in comparison.transfers}
        yield "replication_matches", matches
        yield "transfer", pd.DataFrame(_scores(comparison, runs))
        own = matches.dropna().merge(effects.rename(columns={"feature": "name"}))
        if len(table := _replication(comparison, own)):
            yield "replication", table
        findings = [*comparison.findings, *(one for run in runs.values() for one in failures(run))]
        if findings:
            yield "findings", members.merge(pd.DataFrame(findings), how="cross")


def _replication(comparison: Comparison, effects: pd.DataFrame) -> pd.DataFrame:
    cohorts, effects = list(comparison.tasks), effects.dropna(subset=_OF_EACH_COHORT)
    if len(next(iter(comparison.tasks.values())).outcome.contrasts) == 1:
        effects = effects.assign(contrast=next(iter(effects["contrast"]), ""))
    else:  # The cohorts' classes may differ in letter case.
        spellings = effects.groupby(effects["contrast"].str.casefold())["contrast"]
        effects = effects.assign(contrast=spellings.transform("first"))
    wide = effects.pivot(index=["feature", "contrast"], columns="cohort", values=_OF_EACH_COHORT)
    wide = wide.reindex(columns=pd.MultiIndex.from_product([_OF_EACH_COHORT, cohorts]))
    wide = wide[wide["effect"].count(axis=1) > 1]
    table = wide.index.to_frame(index=False)
    for cohort, column in product(cohorts, _OF_EACH_COHORT):
        table[f"{column}_{cohort}"] = wide[column, cohort].to_numpy(float)
    counted = ~np.isin(cohorts, list(comparison.uncounted))[:, None]
    effect, error, p = (
        np.where(counted, wide[column].to_numpy(float).T, np.nan) for column in _OF_EACH_COHORT
    )
    table["cohorts"] = np.sum(~np.isnan(effect), axis=0)
    at = np.flatnonzero(table["cohorts"] > 1)
    pooled = random_effects(effect[:, at], error[:, at])
    tests = in_two_cohorts(p[:, at], np.sign(effect[:, at]))
    found = pooled._asdict() | {"p_value": tests.p_value, "q_value": tests.q_value}
    table = table.join(pd.DataFrame(found, at))
    table["replicated"] = False
    table.loc[at, "replicated"] = (tests.q_value <= LEVEL) & (tests.sign * pooled.estimate > 0)
    table.insert(0, "task", comparison.name)
    table.insert(0, "cohort", " + ".join(cohorts))
    return table.sort_values(["p_value", "pooled_p_value"], ignore_index=True)


def _run(job: Job, comparison: Comparison, pair: tuple[str, str], source: CellSource) -> TaskRun:
    task = comparison.transfers[pair]
    series = [one for one in job.series if one.task == task.key]
    return TaskRun(
        task, job.cohorts[pair[1]], job.matrices[task.cohort], series, [], job.study, source
    )


def _scores(
    comparison: Comparison, runs: dict[tuple[str, str], TaskRun]
) -> Iterator[dict[str, Any]]:
    """Yield the headline score of each cohort's model in each cohort."""
    model = next((run.series[0].model for run in runs.values()), "")
    for train, test in product(comparison.tasks.values(), repeat=2):
        run = runs.get(pair := (train.cohort, test.cohort))
        estimate = run.estimate(run.results(PURPOSE)) if run else None
        numbers = [np.nan] * 3
        if run and estimate:
            numbers = [values[HEADLINE] for values in interval(estimate, run.resampling)]
        note = comparison.skipped.get(
            pair, "" if np.isfinite(numbers[0]) else "no fit could be scored"
        )
        if doubted := [task.cohort for task in (train, test) if task.no_claim]:
            note = note or f"nothing can be claimed in {doubted[0]}"
        yield {
            "cohort": train.cohort,
            "task": train.name,
            "comparison": comparison.name,
            "trained_on": train.cohort,
            "tested_on": test.cohort,
            "model": model,
            "features": len(run.task.columns) if run else 0,
            "samples": len(np.unique(np.hstack([s.test for s in run.splits]))) if run else 0,
            "metric": train.outcome.headline,
            **dict(zip(("score", "ci_low", "ci_high"), numbers, strict=True)),
            "note": note,
        }
