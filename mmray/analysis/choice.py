"""The choice of the recommended model, which is also the one that is quoted and saved."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.study.extras import ENSEMBLE, Final

if TYPE_CHECKING:
    from mmray.analysis.run import TaskRun

_Key = tuple[str, str]


def contenders(run: "TaskRun") -> list[_Key]:
    """Return the modalities and models of which the best is to be recommended.

    The ensemble goes before the study's other models, and those before the members of ensembles,
    since a single model's lead is mostly luck. Only a clear lead overrules that. Models that
    failed on some splits, or whose calls are useless, count only if there are no others.
    """
    from mmray.stats.arrays import known_mean
    from mmray.stats.intervals import difference

    by_model, estimates = run.by_model(), run.estimates
    splits = {key: len({fit.split for fit in run.scored(by_model[key])}) for key in estimates}
    means = {key: known_mean(estimate.values) for key, estimate in estimates.items()}
    keys = [key for key in estimates if pd.notna(means[key][HEADLINE])]
    keys = [key for key in keys if calls_are_useful(run, key)] or keys
    keys = [key for key in keys if splits[key] == max(map(splits.__getitem__, keys))]

    def best(pool: list[_Key]) -> _Key:
        return max(pool, key=lambda key: means[key][HEADLINE])

    members = {m.model for result in run.results() for m in result.series.members.values()}
    listed = getattr(run.settings, "models", None) or {key[1] for key in keys} - members
    for names in ([ENSEMBLE], listed):
        if pool := [key for key in keys if key[1] in names]:
            lead = difference(estimates[best(keys)], estimates[best(pool)], run.resampling)[0]
            if not lead.low[HEADLINE] > 0:
                return pool
    return keys


def calls_are_useful(run: "TaskRun", key: _Key) -> bool:
    """Return whether a classifier's calls are about as good as its ranking of the samples."""
    from mmray.stats.arrays import known_mean

    outcome = run.outcome
    if outcome.kind != "classes":
        return True
    means: Mapping[str, float] = dict(
        zip(outcome.metrics, known_mean(run.estimates[key].values), strict=True)
    )
    lead = means[outcome.headline] - outcome.chance
    kept = means["balanced_accuracy"] - 1 / len(outcome.outputs)
    one_sided = len(outcome.outputs) == 2 and min(means["sensitivity"], means["specificity"]) < 0.2
    return not (one_sided or (means[outcome.headline] >= outcome.clear and kept < 0.3 * lead))


def recommended(
    scores: pd.DataFrame, outcome: Outcome, wanted: Final, best_model: pd.DataFrame | None = None
) -> _Key:
    """Return the modality and model of one task's `best_model`, unless others are `wanted`.

    Then it is the one of those with the best mean in `scores`, and the ensemble if it is there.
    """
    for row in () if best_model is None else best_model.itertuples():
        if wanted.modality in (None, row.modality) and wanted.model in (None, row.model):
            return row.modality, row.model
    means = (
        scores.groupby(["modality", "model"], sort=False)[outcome.headline]
        .mean()
        .dropna()
        .reset_index()
    )
    if means.empty:
        raise InputError("No model of this run could be fitted: see its findings.")
    for column, name in (("modality", wanted.modality), ("model", wanted.model)):
        if name:
            means = means[
                means[column] == match_name(name, means[column].unique(), column, "the run")
            ]
    if (means["model"] == ENSEMBLE).any():
        means = means[means["model"] == ENSEMBLE]
    best = means.loc[means[outcome.headline].idxmax()]
    return best["modality"], best["model"]
