"""The subgroup of each sample."""

import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.common.errors import InputError
from mmray.design.tasks import covariate_columns

MOST_SUBGROUPS = 12
_MOST_CODES = 5


def subgroup_levels(cohort: Cohort, name: str) -> pd.Series:
    """A categorical of text. A number with many values is cut at its median; a gap is in none."""
    column = covariate_columns(cohort, [name]).iloc[:, 0]
    if column.dtype.kind == "f" and column.nunique() > _MOST_CODES:
        median = column.median()
        halves = [f"{median:g} or less", f"over {median:g}"]
        return pd.cut(column, [-float("inf"), median, float("inf")], labels=halves)
    if column.nunique() > MOST_SUBGROUPS:
        raise InputError(
            f"`subgroup` {column.name!r} has {column.nunique()} values in cohort {cohort.name!r}. "
            f"Name a number, or a column with at most {MOST_SUBGROUPS} categories."
        )
    levels = column.astype("category")
    return levels.cat.rename_categories("{:g}".format) if column.dtype.kind == "f" else levels
