"""Rules as tables that people can read. Many rules share a condition, so it is written once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, ArrayTable, Columns

if TYPE_CHECKING:
    from mmray.models.rules.binning import Bins
    from mmray.models.rules.found import Rules

SHOWN = ["class", "rule", "feature_1", "feature_2", "size", "share", "z", "weight"]
SHOWN += ["covers_1", "covers_2"]


def rule_tables(
    rules: "Rules", weights: Array, bins: "Bins", columns: Columns, classes: Sequence[str]
) -> dict[str, ArrayTable]:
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
    """The columns `SHOWN`, for rules whose conditions are positions in `conditions`."""
    if rules.empty:
        return pd.DataFrame(columns=SHOWN)
    named: dict[str, object] = {}
    for column in ("text", "feature", "covers"):
        values = pd.array([*conditions[column], ""], "str")  # A position of -1 reads the last.
        named |= {f"{column}_{k}": values.take(rules[f"condition_{k}"]) for k in (1, 2)}
    table = rules.assign(**named)
    second = (" and " + table["text_2"]).where(table["condition_2"] >= 0, "")
    return table.assign(rule=table["text_1"] + second)[SHOWN]
