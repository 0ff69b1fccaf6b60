"""The estimators' defaults at the time of a run, which its methods text states."""

from inspect import signature

import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.common.imports import resolve


@analysis(gives=["model_defaults"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    recipes = {result.series.model: result.series.recipe for result in run.results()}
    rows = [
        (model, name, str(parameter.default))
        for model, recipe in recipes.items()
        for name, parameter in signature(resolve(recipe.estimator)).parameters.items()
        if name not in recipe.params
        and isinstance(parameter.default, int | float | str | tuple | None)
    ]
    return {"model_defaults": pd.DataFrame(rows, columns=["model", "parameter", "value"])}
