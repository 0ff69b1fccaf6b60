"""A task's metabolites on the scale on which their effects were estimated."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, Columns
from mmray.preprocess.amounts import log2_values, normalised
from mmray.report.task import TaskView


class Amounts(NamedTuple):
    """`values` has the rows of `samples`, and is log2 but for the columns that were `logged`."""

    values: pd.DataFrame
    detected: Array
    logged: Array


def amounts(task: TaskView) -> Amounts:
    listed = task["feature_list"].query("kind == 'metabolomics' and not categorical")
    listed = listed[~listed["feature"].isin(task.covariates)]
    X = task.values[listed["feature"]].to_numpy(float)
    columns = Columns.of(listed["feature"].tolist(), listed["block"].tolist())
    X, columns = normalised(X, columns, task.study["preprocess"], dict.fromkeys(task.logged, True))
    logged = np.isin(columns.blocks, list(task.logged))
    values, detected = log2_values(X, logged)
    return Amounts(pd.DataFrame(values, columns=columns.names), detected, logged)
