"""Each new sample's leading SHAP values, as columns beside its prediction."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, slices
from mmray.common.errors import InputError
from mmray.explain.pipelines import BACKGROUND_ROWS, shap_values
from mmray.final.explanation import explained_outputs

if TYPE_CHECKING:
    from mmray.final.model import FinalModel

_ENTRIES_AT_ONCE = 1_000_000


def leading_contributions(model: "FinalModel", X: Array, wanted: Array, count: int) -> pd.DataFrame:
    """Return `base`, each `feature_n` with its `contribution_n`, largest first, and `rest`. They
    add up to the prediction of the raw rows `X`, and are empty in rows that are not `wanted`."""
    if model.profile is None:
        raise InputError(
            "This model was saved by mmray 0.1.0, without the summary of its training samples that "
            "an explanation needs. Run the study again."
        )
    background, read = model.profile.typical(BACKGROUND_ROWS), np.flatnonzero(model.needed)
    count, rows = min(int(count), len(read)), np.flatnonzero(wanted)
    names, numbers = np.full((len(X), count), None), np.full((len(X), count + 2), np.nan)
    for some in (rows[part] for part in slices(len(rows), _ENTRIES_AT_ONCE // X.shape[1] + 1)):
        predictions, verdicts = model.answers(X[some])
        called = (predictions + verdicts).argmax(axis=1)
        targets = explained_outputs(model.outcome, called)
        values, base = shap_values(model.pipeline, background, X[some], targets)
        top = read[np.argsort(-np.abs(values[:, read]), axis=1, kind="stable")[:, :count]]
        leading = np.take_along_axis(values, top, axis=1)
        names[some] = np.where(leading != 0, model.inputs.names[top], np.array(None))
        numbers[some] = np.column_stack([base, leading, values.sum(axis=1) - leading.sum(axis=1)])
    table = {"base": numbers[:, 0]}
    for n in range(1, count + 1):
        table[f"feature_{n}"] = pd.array(names[:, n - 1], str)
        table[f"contribution_{n}"] = numbers[:, n]
    return pd.DataFrame(table | {"rest": numbers[:, -1]})
