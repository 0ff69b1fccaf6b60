"""Each model's scores against those of the whole pipeline under permuted labels."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.common.arrays import Array, Table
from mmray.common.findings import Finding
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import known_mean
from mmray.stats.significance import FEWEST_PERMUTATIONS, fdr, permutation_p

_GIVEN_SPLITS = Finding(
    "given_splits_assumed",
    "splits",
    "The permutation tests keep the given splits and move the features' rows instead. That is "
    "valid if the splits were drawn without looking at the features.",
)


@analysis(gives=["permutation", "permutation_null"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    tests, nulls = [], []
    for key, results in run.by_model().items():
        null = known_mean(
            known_mean(np.array([r.null_scores(len(run.outcome.metrics)) for r in results])), axis=1
        )
        values = run.estimates[key].values if key in run.estimates else null[:0]
        tests.append((named(key), _test(known_mean(values), null, run.outcome)))
        nulls.append(
            (
                named(key),
                {"permutation": np.arange(len(null)) + 1, run.outcome.headline: null[:, HEADLINE]},
            )
        )
    table = long_frame(tests)
    table["q_value"] = table.groupby("metric")["p_value"].transform(fdr)
    found = {"permutation": table, "permutation_null": long_frame(nulls)}
    if run.cohort.splits is not None and table["p_value"].notna().any():
        found["findings"] = pd.DataFrame([_GIVEN_SPLITS])
    return found


def _test(observed: Array, null: Array, outcome: Outcome) -> Table:
    done = np.sum(~np.isnan(null), axis=0)
    low, high = pd.DataFrame(null).quantile([0.025, 0.975]).to_numpy()
    p = permutation_p(outcome.better * observed, outcome.better * null)
    return {
        "metric": np.array(outcome.metrics),
        "observed": observed,
        "permutations": done,
        "null_mean": known_mean(null),
        "null_low": low,
        "null_high": high,
        "p_value": np.where(done >= FEWEST_PERMUTATIONS, p, np.nan),
    }
