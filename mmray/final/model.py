"""A fitted model with all that it takes to score new samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from mmray.cohorts.new_samples.parts import arrow_parts, parts
from mmray.cohorts.new_samples.read import NewSamples, NewTable, read_new
from mmray.cohorts.new_samples.reading import Reading
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.imports import is_rays
from mmray.common.names import counted, listed
from mmray.common.threads import one_thread
from mmray.final import archive
from mmray.final.checks.gauge import Gauge
from mmray.final.checks.guard import Checked, Guard
from mmray.final.checks.summary import TrainingSummary
from mmray.final.format_1 import StoredModel, UsualRange, unchecked
from mmray.final.in_parts import as_one_table, concatenated, cut_up, predicted
from mmray.final.outputs import COVERAGE, Calls, Output, Values
from mmray.fitting.cutoffs import own_cutoff
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.pipeline import Pipeline
from mmray.outcomes.outcome import Outcome
from mmray.outcomes.survival import Survival

if TYPE_CHECKING:
    from mmray.final.validation import Validation

LEADING = 5
"""How many contributions `explain=True` lists."""


@dataclass
class FinalModel:
    """The model that a run saves. Get one with `FinalModel.load`.

    Attributes
    ----------
    cohort, task, modality, name : str
        What it was trained on, and which model it is.
    inputs : Columns
        The raw columns that the pipeline takes. A panel reads only those that `needed` marks, and
        the others help to check a new batch if it has them.
    expected : dict
        For each metric, the run's estimate and the two ends of its 95% interval.
    """

    cohort: str
    task: str
    modality: str
    name: str
    outcome: Outcome
    inputs: Columns
    needed: Array
    reading: Reading
    pipeline: Pipeline | EnsemblePipeline
    output: Output
    guard: Guard | UsualRange
    expected: dict[str, list[float]]

    @classmethod
    def load(cls, path: str | Path, trusted: Sequence[str] = ()) -> Self:
        """Read a `.mmray` file. `trusted` names other packages' types that it may hold."""
        model = archive.read(Path(path), trusted)
        if isinstance(model, StoredModel):
            return cls(**model.migrated())
        if not isinstance(model, cls):
            raise InputError(f"{path} holds no final model. Run the study again.")
        return model

    def save(self, path: str | Path) -> None:
        archive.write(self, Path(path))

    @property
    def columns(self) -> Columns:
        """The columns that new samples must have."""
        return self.inputs.take(np.flatnonzero(self.needed))

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, of which the second of two is the case. Other outcomes have none."""
        return self.outcome.outputs if isinstance(self.output, Calls) else ()

    @property
    def cutoff(self) -> float:
        """The case probability above which a sample is called a case; NaN without two classes."""
        if isinstance(self.output, Calls) and np.isfinite(self.output.cutoff):
            return self.output.cutoff
        return own_cutoff(self.pipeline.model, self.outcome)

    @property
    def description(self) -> str:
        """Which model this is, what it reads, and what its predictions mean."""
        names = self.columns.names
        reads = listed(names, 12) if len(names) <= 12 else counted(len(names), "column")
        text = f"The model {self.name!r}, trained on {self.cohort!r}, reads {reads}."
        if isinstance(self.outcome, Survival):
            horizon = f"{self.outcome.time} = {self.outcome.horizon:g}"
            return f"{text} Survival is the chance of being free of the event at {horizon}."
        if isinstance(self.output, Values):
            return f"{text} Each prediction has a {COVERAGE:.0%} interval, from low to high."
        if np.isfinite(cutoff := self.cutoff):
            return f"{text} It calls {self.classes[1]!r} above a probability of {cutoff:.4g}."
        return text

    @property
    def profile(self) -> TrainingSummary | None:
        """The summary of the training samples, which a file of format 1 lacks."""
        return self.guard.summary if isinstance(self.guard, Guard) else None

    def predict(self, *tables: NewTable, explain: int = 0) -> pd.DataFrame:
        """Return a row per sample: its `id`, its prediction, and the `reason` if that is withheld.

        Several tables are joined on the id. `attrs["findings"]` says what was set aside or
        corrected. `explain` adds so many leading SHAP values. One long table, or a Ray dataset,
        is read in parts.
        """
        if len(tables) == 1 and is_rays(dataset := cast(Any, tables[0]), "Dataset"):
            blocks = dataset.iter_batches(batch_size=None, batch_format="pyarrow")
            pieces = arrow_parts("dataset", blocks)
        elif path := cut_up(self, tables):
            pieces = parts(path)
        else:
            samples = self.read(*tables)
            return self.scored(samples, self.check(samples), explain)
        return concatenated(as_one_table(predicted(self, part, explain) for part in pieces))

    def validate(self, *tables: NewTable, **truth: Any) -> "Validation":
        """Predict samples whose outcome is known, and measure how right the predictions are.

        Name the outcome's columns as `label`, as `value`, or as `time` and `event`. `case` and
        `event_is` give the values that mean a case or an event, if not those of the training table.
        """
        from mmray.final.validation import validate

        return validate(self, tables, **truth)

    def read(self, *tables: NewTable, label: str | None = None) -> NewSamples:
        """Return the new samples, read as the training samples were."""
        return read_new(tables, self.inputs, self.reading, self.needed, label)

    def check(self, samples: NewSamples) -> Checked:
        """Return what holds for whole batches: their shifts, and their columns that failed."""
        if isinstance(self.guard, UsualRange):
            return Checked(findings=[unchecked(self.cohort)])
        with one_thread(samples.X.size):
            return self.guard.check(samples, self._gauge)

    def scored(self, samples: NewSamples, checked: Checked, explain: int = 0) -> pd.DataFrame:
        """Return the table of `predict` for some or all of the samples that were `checked`."""
        X = checked.corrected(samples)
        table = pd.DataFrame(self.output.columns(self.outcome, *self.answers(X)))
        if isinstance(self.guard, UsualRange):
            reasons = np.array(self.guard.warnings(X), object)
        else:
            reasons = self.guard.reasons(samples, X, checked, self._gauge)
            answers = ["predicted"] if self.classes else table.columns
            table.loc[reasons != "", answers] = None
        table.insert(0, "id", samples.ids)
        table = table.assign(unusual=reasons != "", reason=pd.array(reasons, str))
        if explain:
            from mmray.final.contributions import leading_contributions

            given = table.iloc[:, 1].notna().to_numpy()
            count = LEADING if explain is True else explain
            table = table.join(leading_contributions(self, X, given, count))
        table.attrs["findings"] = [*samples.findings, *checked.findings]
        return table

    def answers(self, X: Array) -> tuple[Array, Array]:
        """Return the predictions and the verdicts for raw rows, with none withheld."""
        predictions, own = self.pipeline.model.answers(self.pipeline.prepare(X))
        return predictions, self.output.verdicts(predictions, own)

    @cached_property
    def _gauge(self) -> Gauge:
        assert self.profile
        return Gauge.of(self.pipeline, self.output, self.profile, self.inputs, self.needed)
