"""A finished run's tables, with the study and the software that made them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mmray.common.errors import suggest
from mmray.outcomes.classes import Classes
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.outcome import Outcome
from mmray.outcomes.survival import Survival


@dataclass(repr=False)
class SavedRun:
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

    def outcome(self, cohort: str, task: str) -> Outcome:
        """Return the outcome that a task predicts."""
        if (rows := self.of_task("outcome", cohort, task)).empty:
            return Classes(tuple(self.of_task("classes", cohort, task)["class"]))
        row = rows.iloc[0]
        if row["kind"] == Continuous.kind:
            return Continuous(row["name"])
        return Survival(row["time"], row["event"], float(row["horizon"]))

    def of_task(self, table: str, cohort: str, task: str) -> pd.DataFrame:
        """Return a task's rows of a table; none if the run has no such table."""
        rows = self.tables.get(table, pd.DataFrame(columns=["cohort", "task"]))
        return rows[(rows["cohort"] == cohort) & (rows["task"] == task)]

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"These results have no table {name!r}. {suggest(name, tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"Results in {self.directory}, with the tables {', '.join(self.tables)}"
