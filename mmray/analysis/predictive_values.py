"""Positive and negative predictive values at the prevalence that the study states."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.analysis.summary import class_estimates
from mmray.common.arrays import contrasted
from mmray.outcomes.class_metrics import METRICS
from mmray.stats.arrays import ratio
from mmray.stats.intervals import interval
from mmray.stats.significance import LEVEL

_COLUMNS = ["modality", "model", "class", "prevalence", "measure", "value", "ci_low", "ci_high"]
_RATES = [METRICS.index("sensitivity"), METRICS.index("specificity")]


@analysis(gives=["predictive_values"], kinds=["classes"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    if (prevalence := run.settings.prevalence) is None:
        return {}
    classes, rows = run.task.outcome.outputs, []
    for key in run.estimates:
        # Both values rise with both rates, whose joint limits are therefore theirs.
        limits = np.array(interval(class_estimates(run, key), run.resampling, LEVEL / 2))
        for k in contrasted(len(classes)):
            sensitivity, specificity = limits[:, np.add(_RATES, (k + 1) * len(METRICS))].T
            found, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
            ppv = ratio(found, found + (1 - specificity) * (1 - prevalence))
            npv = ratio(cleared, cleared + (1 - sensitivity) * prevalence)
            rows.append([*key, classes[k], prevalence, "ppv", *ppv])
            rows.append([*key, classes[k], prevalence, "npv", *npv])
    return {"predictive_values": pd.DataFrame(rows, columns=_COLUMNS)}
