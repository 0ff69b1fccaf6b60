"""The test score within each level of the study's `subgroup`, of models trained on everyone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.design.subgroups import subgroup_levels
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Resampling, Scored, jackknife


@analysis(gives=["subgroups"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    levels = subgroup_levels(run.cohort, run.settings.subgroup or "").iloc[run.task.rows]
    rows = []
    for level in levels.cat.remove_unused_categories().cat.categories:
        inside = (levels == level).to_numpy()
        rows += [(levels.name, level, inside.sum(), *row) for row in _scores(run, inside)]
    columns = ["variable", "level", "samples", "modality", "model", run.outcome.headline]
    return {"subgroups": pd.DataFrame(rows, columns=[*columns, "ci_low", "ci_high"])}


def _scores(run: TaskRun, inside: Array) -> Iterator[tuple[str, str, float, float, float]]:
    y, splits = run.task.y, [(train, test[inside[test]]) for train, test in run.splits]
    for key, results in run.by_model().items():
        fits = [_within(fit, inside[fit.rows]) for fit in run.scored(results)]
        if fits := [fit for fit in fits if not run.outcome.lacks(y[fit.rows])]:
            design = Resampling.of(
                run.outcome, y, run.task.groups, splits, run.resampling.by_batch, run.task.levels()
            )
            mean, low, high = interval(jackknife(fits, design), design)
            yield *key, mean[HEADLINE], low[HEADLINE], high[HEADLINE]
        else:
            yield *key, np.nan, np.nan, np.nan


def _within(fit: Scored, kept: Array) -> Scored:
    return Scored(
        fit.split, fit.rows[kept], fit.predictions[kept], fit.verdicts[kept], fit.train_score
    )
