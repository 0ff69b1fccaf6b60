"""The tables of a validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mmray.cohorts.new_samples.read import NewSamples, NewTable
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.final.checks.guard import Guard
from mmray.final.checks.seen import seen_before
from mmray.final.validation.calibration import calibration
from mmray.final.validation.truth import TruthColumns, read_truth
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Resampling, Scored, jackknife
from mmray.study.cohort import CohortSpec

if TYPE_CHECKING:
    from mmray.final.model import FinalModel

CALLED, ALL = "called", "all"


@dataclass(frozen=True, repr=False)
class Validation:
    """A saved model's scores on new samples whose outcome is known.

    Attributes
    ----------
    predictions : DataFrame
        The table of `predict`, with the known outcome added.
    metrics : DataFrame
        Each `metric` with its `estimate` and 95% interval, beside what the run `expected`.
        `among` is `called` for the samples that were not withheld. If some were, rows for `all`
        follow, as if none had been.
    confusion : DataFrame
        For classes, how many samples of each `label` were `predicted` as each class.
    tested : DataFrame
        The outcome and the prediction of every sample whose outcome is known, with none withheld.
    """

    model: "FinalModel"
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    confusion: pd.DataFrame
    tested: pd.DataFrame
    findings: list[Finding]

    def __repr__(self) -> str:
        return self.metrics.to_string(index=False)


def validate(model: "FinalModel", tables: Sequence[NewTable], **truth: Any) -> Validation:
    asked, outcome = TruthColumns(**truth), model.outcome
    samples = model.read(*tables, label=asked.names(outcome)[-1])
    spec = CohortSpec.model_validate(model.reading.cohort | {"table": "new"})
    rows, y, notes = read_truth(samples.tables, asked, outcome, spec)
    checked = model.check(samples)  # It never sees the outcome.
    table = model.scored(samples, checked)
    predictions, verdicts = model.answers(checked.corrected(samples)[rows])
    observed = pd.DataFrame(outcome.observed(y), rows)
    tested = observed.assign(**model.output.columns(outcome, predictions, verdicts))
    called, subjects = table.iloc[rows, 1].notna().to_numpy(), _subjects(samples, spec)[rows]
    sets = {CALLED: called} | ({} if called.all() else {ALL: np.ones(len(rows), bool)})
    metrics, confusion = [], [pd.DataFrame(columns=["among", "label", "predicted", "samples"])]
    for among, own in ((among, own) for among, own in sets.items() if own.any()):
        found = _measured(model, y[own], predictions[own], verdicts[own], subjects[own])
        for name, values in found.items():
            expected = model.expected.get(name, [np.nan])[0]
            metrics.append((among, int(own.sum()), name, *values, expected))
        if model.classes:
            confusion.append(_confusion(tested[own], model.classes).assign(among=among))
    columns = ["among", "samples", "metric", "estimate", "ci_low", "ci_high", "expected"]
    findings = [*table.attrs["findings"], *notes]
    if isinstance(model.guard, Guard):
        read = model.needed & (model.inputs.kinds != "batch")
        findings += seen_before(samples.X[np.ix_(rows, read)], model.guard.fingerprints)
    table = table.join(observed)
    table.attrs["findings"] = findings
    counts = pd.concat(confusion[1:] or confusion, ignore_index=True)[confusion[0].columns]
    return Validation(
        model, table, pd.DataFrame(metrics, columns=columns), counts, tested, findings
    )


def _subjects(samples: NewSamples, spec: CohortSpec) -> Array:
    """Return each row's subject: the study's `group` if a table has that, or else its id."""
    for table in samples.tables:
        if (column := table.find(spec.group)) is not None:
            return np.where(table.text(column) == "", samples.ids, table.text(column))
    return samples.ids


def _measured(
    model: "FinalModel", y: Array, predictions: Array, verdicts: Array, subjects: Array
) -> dict[str, Array]:
    """Return each metric that these samples define, with its interval over the subjects."""
    outcome, rows = model.outcome, np.arange(len(y))
    design = Resampling.of(outcome, y, pd.factorize(subjects)[0], [(rows[:0], rows)])
    with np.errstate(all="ignore"):
        estimate = jackknife([Scored(0, rows, predictions, verdicts)], design)
        found = dict(zip(outcome.metrics, np.transpose(interval(estimate, design)), strict=True))
        found |= calibration(outcome, model.output, y, predictions)
    return {name: values for name, values in found.items() if np.isfinite(values[0])}


def _confusion(tested: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
    calls = list(dict.fromkeys([*classes, *tested["predicted"]]))
    every = pd.MultiIndex.from_product([classes, calls], names=["label", "predicted"])
    counts = tested.groupby(["label", "predicted"]).size().reindex(every, fill_value=0)
    return counts.reset_index(name="samples")
