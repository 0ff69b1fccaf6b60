"""Whether each model beats chance: by refitting it on permuted labels, or else by the signal test
of its modality."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.common.arrays import Array, ArrayTable
from mmray.common.findings import Finding
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import known_mean
from mmray.stats.signal import joint_evidence
from mmray.stats.significance import FEWEST_PERMUTATIONS, PIPELINE, SIGNAL, fdr, permutation_p

_GIVEN_SPLITS = Finding(
    "given_splits_assumed",
    "splits",
    "The permutation tests keep the given splits and move the features' rows instead. That is "
    "valid if the splits were drawn without looking at the features.",
)


@analysis(gives=["permutation", "permutation_null"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    tests, nulls, outcome = [], [], run.outcome
    for key, results in run.by_model().items():
        scores = np.array([result.null_scores(len(outcome.metrics)) for result in results])
        null = known_mean(known_mean(scores), axis=1)
        values = run.estimates[key].values if key in run.estimates else null[:0]
        test = _pipeline_test(known_mean(values), null, outcome)
        headlines, statistics = null[:, HEADLINE], np.full(len(null), np.nan)
        if not len(null) and run.settings.signal_permutations and key in run.estimates:
            statistics = joint_evidence(run.block_evidence[b] for b in run.task.blocks(key[0]))
            statistics = statistics[: 1 + run.settings.signal_permutations]
            for column, value in _signal_test(statistics).items():
                test[column][HEADLINE] = value
            headlines, statistics = np.full(len(statistics) - 1, np.nan), statistics[1:]
        tests.append((named(key), test))
        drawn = {outcome.headline: headlines, "statistic": statistics}
        nulls.append((named(key), {"permutation": np.arange(len(headlines)) + 1} | drawn))
    table = long_frame(tests)
    table["q_value"] = table.groupby("metric")["p_value"].transform(fdr)
    found = {"permutation": table, "permutation_null": long_frame(nulls)}
    refitted = table["p_value"][table["test"] == PIPELINE]
    if run.cohort.splits is not None and refitted.notna().any():
        found["findings"] = pd.DataFrame([_GIVEN_SPLITS])
    return found


def _signal_test(statistics: Array) -> dict[str, object]:
    real, null = statistics[0], statistics[1:]
    p = permutation_p(real, null) if len(null) >= FEWEST_PERMUTATIONS else np.nan
    return {"test": SIGNAL, "statistic": real, "permutations": len(null), "p_value": p}


def _pipeline_test(observed: Array, null: Array, outcome: Outcome) -> ArrayTable:
    done = np.sum(~np.isnan(null), axis=0)
    low, high = pd.DataFrame(null).quantile([0.025, 0.975]).to_numpy()
    p = permutation_p(outcome.better * observed, outcome.better * null)
    return {
        "metric": np.array(outcome.metrics),
        "observed": observed,
        "test": np.full(len(done), PIPELINE if len(null) else None, object),
        "statistic": np.full(len(done), np.nan),
        "permutations": done,
        "null_mean": known_mean(null),
        "null_low": low,
        "null_high": high,
        "p_value": np.where(done >= FEWEST_PERMUTATIONS, p, np.nan),
    }
