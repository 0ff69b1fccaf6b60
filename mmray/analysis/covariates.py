"""The covariates that a task's effects are adjusted for."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import chdtrc

from mmray.analysis.run import TaskRun
from mmray.analysis.usual_covariates import usual_covariates
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.design.task import Task
from mmray.design.tasks import covariate_columns
from mmray.stats.confounding import chi_squared
from mmray.stats.significance import LEVEL

BATCH = "batch"
_MOST_LEVELS, _SAME = 10, 0.98
_CODES_FOR_UNKNOWN = [-9999, -999, -99, -9, -1, 0, 99, 888, 999, 9999]


def covariates_of(run: TaskRun) -> tuple[pd.DataFrame, list[Finding]]:
    """Return a column for each covariate, over the task's rows, and notes on what was left out.

    They are the study's `covariates`, or else age, sex, BMI and those of `adjust`. The batch is
    among them by default, and always where it goes with the outcome.
    """
    task, named = run.task, run.settings.covariates
    frames = [run.cohort.annotations, *(block.features for block in run.cohort.blocks.values())]
    source = {name: frame for frame in frames[::-1] for name in frame.columns.tolist()}
    if named is None:
        adjusters = task.columns.names[task.columns.kinds == "covariate"]
        names = [*usual_covariates(list(source)), *adjusters]
    else:
        names = list(covariate_columns(run.cohort, named).columns)
    columns = {name: _typed(source[name][name].iloc[task.rows]) for name in names}
    notes = []
    for name in usual_covariates(names):
        if (coded := _is_code_for_unknown(columns[name])).any():
            codes = " and ".join(f"{code:g}" for code in sorted(set(columns[name][coded])))
            message = f"The adjusted effects take {codes} in {name} for an unknown value."
            notes.append(Finding("covariate_code", name, message))
            columns[name] = columns[name].mask(coded)
    if task.batches is not None:
        same = [name for name, column in columns.items() if _same_levels(column, task.batches)]
        if same or named is None or batch_goes_with_outcome(task):
            own = run.cohort.samples.get("batch")
            plain = own is not None and _same_levels(own.iloc[task.rows], task.batches)
            batches = own.iloc[task.rows].to_numpy() if plain else task.batches + 1
            columns[same[0] if same and named else BATCH] = pd.Series(batches, dtype="category")
    for block, level in task.overall_levels.items():
        columns[f"the overall level of {block}"] = pd.Series(level)
    table = pd.DataFrame(columns, pd.RangeIndex(len(task.rows)))
    table = table.loc[:, table.nunique() > 1]
    guessed = table.columns.intersection(names if named is None else [])
    unusable = dict(_unusable(table[guessed], run))
    notes += [
        Finding("covariate_left_out", name, f"The effects are not adjusted for {name}: {why}.")
        for name, why in unusable.items()
    ]
    return table.drop(columns=list(unusable)), notes


def _typed(column: pd.Series) -> pd.Series:
    """Ages that a cell such as `>89` has turned into text become numbers again."""
    column = column.reset_index(drop=True)
    if column.dtype == "category" and column.nunique() > _MOST_LEVELS:
        digits = column.astype(str).str.extract(r"^[<>≤≥= ]*(\d+(?:[.,]\d+)?)\D*$")[0]
        if digits.count() >= 0.8 * column.count():
            return digits.str.replace(",", ".").astype(float)
    return column


def _is_code_for_unknown(column: pd.Series) -> pd.Series:
    """Return where a number such as 999 lies past Tukey's outer fences. A few such ages would
    flatten the slope on age, and so undo the adjustment."""
    if column.dtype.kind not in "if" or column.nunique() <= _MOST_LEVELS:
        return pd.Series(False, column.index)
    coded = column.isin(_CODES_FOR_UNKNOWN)
    low, high = column[~coded].quantile([0.25, 0.75])
    return coded & ~column.between(low - 3 * (high - low), high + 3 * (high - low))


def _unusable(table: pd.DataFrame, run: TaskRun) -> Iterator[tuple[str, str]]:
    for name, column in table.items():
        by_stratum = column.groupby(run.task.strata)
        if (by_stratum.count() < by_stratum.size() / 2).any():
            yield str(name), "it is missing for most samples with some outcome"
        elif (by_stratum.nunique() == 1).all() or _is_the_value(column, run.task):
            yield str(name), "it only repeats the outcome"
        elif column.dtype == "category" and column.nunique() > max(_MOST_LEVELS, len(column) / 4):
            yield str(name), "it holds text with too many different values"


def _is_the_value(column: pd.Series, task: Task) -> bool:
    """Return whether a column is a continuous outcome again, perhaps rounded or in other units."""
    if task.outcome.kind != "continuous" or column.dtype == "category":
        return False
    return abs(column.corr(pd.Series(task.y))) > _SAME


def _same_levels(column: pd.Series, batches: Array) -> bool:
    return bool((pd.factorize(column, use_na_sentinel=False)[0] == pd.factorize(batches)[0]).all())


def batch_goes_with_outcome(task: Task) -> bool:
    """Return whether the batches are confounded, or at least fail Pearson's chi-squared test."""
    if task.batches is None or task.confounded:
        return task.confounded
    statistic, sizes = chi_squared(task.batches, task.strata)
    return bool(chdtrc(sizes.prod(), statistic) <= LEVEL)
