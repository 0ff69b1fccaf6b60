"""A fitted model with all that it takes to score new samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from mmray.cohorts.unlabelled import read_unlabelled
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.final import archive
from mmray.final.unusual import UsualRange
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.pipeline import Pipeline
from mmray.outcomes.classes import Classes
from mmray.study.cohort import TableSpec

Source: TypeAlias = str | Path | pd.DataFrame | TableSpec


@dataclass
class FinalModel:
    """`columns` are the raw inputs; with two `classes` the second is the case."""

    cohort: str
    task: str
    modality: str
    name: str
    classes: tuple[str, ...]
    columns: Columns
    reading: dict[str, Any]
    """The study's `id` and `batch` columns, its `replace`, and whether QC `corrected` values."""
    pipeline: Pipeline | EnsemblePipeline
    usual: UsualRange

    @classmethod
    def load(cls, path: str | Path, trusted: Sequence[str] = ()) -> Self:
        """`trusted` names classes of other packages, by import path, that the model may hold."""
        model = archive.read(Path(path), trusted)
        if not isinstance(model, cls):
            raise InputError(f"{path} holds no final model. Run the study again.")
        return model

    def save(self, path: str | Path) -> None:
        archive.write(self, Path(path))

    @property
    def cutoff(self) -> float:
        """The case probability above which a sample is called a case; NaN beyond two classes."""
        if len(self.classes) != 2:
            return np.nan
        case = np.linspace(0, 1, 10_001)
        called = self.pipeline.model.decide(np.column_stack([1 - case, case]))
        return float(case[called == 0].max(initial=0))

    def predict(self, *tables: Source) -> pd.DataFrame:
        """A row per sample: `id`, `predicted`, `p_<class>`, `unusual` and its `reason`.

        Several tables are joined on the id. `attrs["findings"]` says what was set aside.
        """
        ids, X, findings = self._read(tables)
        prepared = self.pipeline.prepare(X)
        probabilities = self.pipeline.model.probabilities(prepared)
        verdicts = self.pipeline.model.verdicts(prepared, probabilities)
        reasons = self.usual.warnings(X[:, self.columns.kinds != "batch"])
        table = pd.DataFrame(
            {
                "id": ids,
                **Classes(self.classes).predicted(probabilities, verdicts),
                "unusual": [bool(reason) for reason in reasons],
                "reason": reasons,
            }
        )
        table.attrs["findings"] = findings
        return table

    def _read(self, tables: Sequence[Source]) -> tuple[list[str], Array, list[Finding]]:
        if not tables:
            raise InputError("Give a table of the samples to predict.")
        specs = [
            t if isinstance(t, TableSpec) else TableSpec(path=t, replace=self.reading["replace"])
            for t in tables
        ]
        is_batch = self.columns.kinds == "batch"
        names = np.where(is_batch, self.reading["batch"], self.columns.names)
        given = np.flatnonzero(names.astype(bool))
        columns = replace(self.columns, names=names).take(given)
        ids, values, findings = read_unlabelled(specs, columns, self.reading["id"])
        X = np.full((len(ids), len(self.columns)), np.nan)
        X[:, given] = values
        if len(given) < len(self.columns):
            message = (
                "The model adjusts for batch, but the study named no `batch` column, so every "
                "sample is taken to come from an average batch."
            )
            findings.append(Finding("unknown_batch", self.cohort, message, "warning"))
        if self.reading["corrected"]:
            message = (
                "The training values were corrected with their QC or blank rows. New values are "
                "used as given, so correct them in the same way first."
            )
            findings.append(Finding("not_corrected", self.cohort, message, "warning"))
        return ids, X, findings
