"""Rules as tables that people can read. Many rules share a condition, so it is written once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mmray.dataset import Array, Columns, Table

if TYPE_CHECKING:
    from mmray.models.rules.binning import Bins
    from mmray.models.rules.found import Rules

SHOWN = ["class", "rule", "feature_1", "feature_2", "size", "share", "z", "weight"]


def rule_tables(
    rules: "Rules", weights: Array, bins: "Bins", columns: Columns, classes: Sequence[str]
) -> dict[str, Table]:
    """`rule_conditions`, and `rule_list`, which points into it; a `condition_2` of -1 is none.
    Features come in the order of their input columns, so a rule reads alike in every split."""
    keys = rules.features << 32 | rules.masks
    keys = np.take_along_axis(keys, columns.sources[rules.features].argsort(axis=1), axis=1)
    distinct, positions = np.unique(keys, return_inverse=True)
    first, second = positions.reshape(-1, 2).T
    texts, covers = zip(
        *(bins.describe(columns, *divmod(key, 2**32)) for key in distinct.tolist()), strict=True
    )
    return {
        "rule_conditions": {
            "condition": np.arange(len(distinct)),
            "feature": columns.names[distinct >> 32].astype(str),
            "text": np.array(texts),
            "covers": np.array(covers),
        },
        "rule_list": {
            "class": np.array(classes)[rules.label],
            "condition_1": first,
            "condition_2": np.where(first == second, -1, second),
            "size": rules.size,
            "share": rules.hits / rules.size,
            "z": rules.z,
            "weight": weights,
        },
    }


def named_rules(rules: pd.DataFrame, conditions: pd.DataFrame) -> pd.DataFrame:
    """The columns `SHOWN`, for rules whose conditions are labels in the index of `conditions`."""
    if rules.empty:
        return pd.DataFrame(columns=SHOWN)
    one, two = (conditions.reindex(rules[f"condition_{k}"]).set_index(rules.index) for k in (1, 2))
    text = one["text"] + (" and " + two["text"]).fillna("")
    return rules.assign(rule=text, feature_1=one["feature"], feature_2=two["feature"].fillna(""))[
        SHOWN
    ]
