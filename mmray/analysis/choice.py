"""Which model becomes the final one."""

import pandas as pd

from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.study.extras import ENSEMBLE, Final


def recommended(scores: pd.DataFrame, wanted: Final) -> tuple[str, str]:
    """The modality and model with the best mean AUC in one task's `scores`, among those `wanted`.

    The ensemble goes before any single model, whose lead would mostly be luck.
    """
    aucs = scores.groupby(["modality", "model"], sort=False)["auc"].mean().dropna().reset_index()
    if aucs.empty:
        raise InputError("No model of this run could be fitted: see its findings.")
    for column, name in (("modality", wanted.modality), ("model", wanted.model)):
        if name:
            aucs = aucs[aucs[column] == match_name(name, aucs[column].unique(), column, "the run")]
    if (aucs["model"] == ENSEMBLE).any():
        aucs = aucs[aucs["model"] == ENSEMBLE]
    best = aucs.loc[aucs["auc"].idxmax()]
    return best["modality"], best["model"]
