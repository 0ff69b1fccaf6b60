"""What a run hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mmray.common.errors import suggest
from mmray.common.imports import resolve


@dataclass(repr=False)
class Results:
    """Every table is a DataFrame, as an attribute (`results.summary`) or in `tables`.

    `study` is the resolved study, `versions` the software and `inputs` each file's SHA-256.
    `values(cohort)` gives a cohort's features and spare columns, indexed by sample id.
    """

    directory: Path
    tables: Mapping[str, pd.DataFrame]
    study: dict[str, Any]
    versions: dict[str, str]
    inputs: dict[str, dict[str, str]]
    values: Callable[[str], pd.DataFrame]

    @property
    def failures(self) -> list[str]:
        """A sentence for each reason that cells failed for."""
        return self.findings.loc[self.findings["code"] == "cells_failed", "message"].tolist()

    def figure(self, name: str, **choices: Any) -> Any:
        """One of the report's figures, for a notebook or a file."""
        return resolve("mmray.report.figure")(self, name, **choices)

    def predict(self, *tables: Any, **options: Any) -> pd.DataFrame:
        """The final model's predictions for new samples, from files or DataFrames."""
        return resolve("mmray.final.predict.predict")(self, tables, **options)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"These results have no table {name!r}. {suggest(name, tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"Results in {self.directory}, with the tables {', '.join(self.tables)}"
