"""The multimodal paper's own tests and intervals, for comparison with the literature."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mmray.analysis.comparisons import compared
from mmray.analysis.declaration import analysis
from mmray.analysis.rankings import rankings
from mmray.analysis.run import TaskRun, named
from mmray.stats.arrays import known_mean, known_variance, ratio
from mmray.stats.published import rank_shuffle_p, wilcoxon_p
from mmray.stats.significance import LEVEL, fdr

_COLUMNS = ["test", "modality", "model", "feature", "modality_b", "model_b", "metric"]
_NUMBERS = ["p_value", "q_value", "ci_low", "ci_high"]


@analysis(gives=["as_published"], kinds=["classes"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    if not run.settings.as_published or not run.estimates:
        return {}
    parts, metrics = [], (run.outcome.headline, "accuracy", "f1")
    for key, estimate in run.estimates.items():
        splits, mean = np.sum(~np.isnan(estimate.values), axis=0), known_mean(estimate.values)
        error = np.sqrt(ratio(known_variance(estimate.values), splits))
        half = stdtrit(splits - 1, 1 - LEVEL / 2) * error
        limits = {"metric": run.outcome.metrics, "ci_low": mean - half, "ci_high": mean + half}
        parts.append({"test": "t_interval"} | named(key) | limits)
    for key, ranking in rankings(run).items():
        p, names = rank_shuffle_p(ranking.ranks), run.data.columns.names
        tests = {"feature": names[ranking.features], "p_value": p, "q_value": fdr(p)}
        parts.append({"test": "rank_shuffle"} | named(key) | tests)
    for a, b in compared(run):
        gaps = run.estimates[a].values - run.estimates[b].values
        p = np.array([wilcoxon_p(gaps[:, run.outcome.metrics.index(metric)]) for metric in metrics])
        lead = {"test": "wilcoxon"} | named(a) | named(b, "_b")
        parts.append(lead | {"metric": metrics, "p_value": p})
    table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    return {"as_published": table.reindex(columns=[*_COLUMNS, *_NUMBERS])}
