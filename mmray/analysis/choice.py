"""Which model becomes the final one."""

import pandas as pd

from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.outcomes.outcome import Outcome
from mmray.study.extras import ENSEMBLE, Final


def recommended(scores: pd.DataFrame, outcome: Outcome, wanted: Final) -> tuple[str, str]:
    """The modality and model with the best mean score in one task's `scores`, among those `wanted`.

    The ensemble goes before any single model, whose lead would mostly be luck.
    """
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
