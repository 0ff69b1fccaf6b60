"""Each metabolite's adjusted effect on a scale that cohorts of different platforms share."""

import numpy as np
import pandas as pd

from mmray.analysis.class_effects import OVERALL
from mmray.analysis.declaration import analysis
from mmray.analysis.linear_inputs import LinearInputs
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean, known_variance, ratio
from mmray.stats.meta import hedges_g


@analysis(gives=["standardised_effects"], needs=["effects"])
def tables(run: TaskRun, effects: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A log hazard ratio is per standard deviation already."""
    if effects.empty:
        return {}
    final = effects["adjusted_for"] == effects["adjusted_for"].iloc[-1]
    table = effects[final & (effects["contrast"] != OVERALL)].reset_index(drop=True)
    inputs = LinearInputs.of(run)
    design = inputs.designs[-1]
    values = design.per_unit(inputs.values)
    at = pd.Index(inputs.columns.names).get_indexer(table["feature"])
    effect, error = table["estimate"].to_numpy(), table["standard_error"].to_numpy()
    if run.outcome.kind == "classes":
        spread = _spread_within(values, run.outcome.members(design.y))[at]
        effect, error = hedges_g(effect, error, spread, table["samples"].to_numpy(float))
    elif run.outcome.kind == "continuous":
        scale = ratio(design.y.std(ddof=1), np.sqrt(known_variance(values)))[at]
        effect, error = effect * scale, error * scale
    table = table[["feature", "contrast", "adjusted_for"]].assign(
        effect=effect, standard_error=error, p_value=table["p_value"]
    )
    return {"standardised_effects": table}


def _spread_within(values: Array, classes: Array) -> Array:
    """Return each column's standard deviation within the classes, which mark their rows."""
    deviations = np.vstack([values[rows] - known_mean(values[rows]) for rows in classes])
    freedom = np.maximum(np.sum(~np.isnan(deviations), axis=0) - len(classes), 0)
    return np.sqrt(ratio(np.nansum(deviations**2, axis=0), freedom)).round(12)
