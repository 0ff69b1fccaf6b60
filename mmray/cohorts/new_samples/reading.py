"""The record of how a model's training samples were read."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mmray.cohorts.descriptions import STANDARD
from mmray.common.arrays import Array, Columns
from mmray.study.cohort import CohortSpec

_REPLAYED = {"id", "label", "outcome", "group", "batch", "order", "quality"}
_OF_ONE_FILE: Any = {"path": True, "name": True, "id_prefix": True, "names": {"table"}}
_OF_THE_TEXT = {"encoding", "decimal", "separator", "replace"}


@dataclass(frozen=True)
class Reading:
    """`cohort` holds the cohort's settings and `tables` each table's, without any path.

    `features` has an array for each fact about the model's inputs: `logged`, `zeros_are_gaps`,
    the `highest` value, and the columns of their descriptions.
    """

    cohort: dict[str, Any] = field(default_factory=dict)
    tables: list[dict[str, Any]] = field(default_factory=list)
    features: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: CohortSpec, columns: Columns, X: Array, described: pd.DataFrame) -> Self:
        """`X` holds the training values of `columns`; `described` is indexed by feature."""
        tables = [*spec.table, *(table for block in spec.blocks.values() for table in block.table)]
        logged = [name for name, block in spec.blocks.items() if block.logged]
        gapped = [name for name, block in spec.blocks.items() if block.zeros == "gaps"]
        features = {
            "logged": np.isin(columns.blocks, logged),
            "zeros_are_gaps": np.isin(columns.blocks, gapped),
            "highest": np.fmax.reduce(X, axis=0),
        }
        for name, facts in described.filter(STANDARD).reindex(columns.names).items():
            if facts.notna().any():
                text = not pd.api.types.is_numeric_dtype(facts)
                features[str(name)] = facts.fillna("").to_numpy(object) if text else facts.values
        return cls(
            spec.model_dump(mode="json", include=_REPLAYED, exclude_unset=True),
            [t.model_dump(mode="json", exclude=_OF_ONE_FILE, exclude_unset=True) for t in tables],
            features,
        )

    @property
    def replacements(self) -> dict[str, Any]:
        """The `replace` settings of all training tables, which hold in any layout."""
        return {old: new for own in self.tables for old, new in own.get("replace", {}).items()}

    def layouts(self, count: int) -> list[list[dict[str, Any]]]:
        """Return the settings to try on `count` new tables: the training tables', then none.

        One workbook may stand for all of them, as it did in training. How a file is encoded is
        first left to the file, since it may come from another computer.
        """
        whole = [self.tables] * (len(self.tables) == count) + [[t] * count for t in self.tables]
        sheets = [t for at, t in enumerate(self.tables) if t not in self.tables[:at]]
        if count == 1 and len(sheets) > 1 and any("sheet" in t for t in sheets):
            whole.append(sheets)
        laid_out = [[{k: t[k] for k in t.keys() - _OF_THE_TEXT} for t in own] for own in whole]
        tried = [own for own in laid_out if any(own)] + [[{} for _ in range(count)]] + whole
        return [own for at, own in enumerate(tried) if own not in tried[:at]]

    def fact(self, name: str, columns: Array, unknown: float | bool = np.nan) -> Array:
        """Return one fact about some of the inputs."""
        known = self.features.get(name)
        return np.full(len(columns), unknown) if known is None else known[columns]
