"""The decision on each new sample: corrected with its batch, and then called or withheld."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtrc

from mmray.cohorts.new_samples.read import NewSamples
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.common.names import counted
from mmray.final.checks.cells import CellLimits, row_limit
from mmray.final.checks.gauge import Gauge
from mmray.final.checks.reference import BlockReference, Terms
from mmray.final.checks.seen import fingerprints
from mmray.final.checks.shift import find_shift
from mmray.final.checks.summary import TrainingSummary
from mmray.final.checks.twins import match_twins
from mmray.outcomes.dataset import Dataset

_PROBED_ROWS, _MOST_ROWS = 40, 2_000
_SURPRISE = 1e-4
_OUTSIDE_RATE, _MOSTLY_OUTSIDE = 0.05, 0.55
"""The share of a column that may be outside the training range by chance, and in another clinic."""
_THROUGHOUT = ("empty", "below detection", "outside the training range, or in another unit,")


class Lot(NamedTuple):
    """One batch of new samples. `shift` is undone in its rows, and `reason` says why they get no
    call, or is "". `failed` marks, for each fault, the inputs that have it too often."""

    shift: Array
    reason: str
    failed: Array


@dataclass(frozen=True)
class Checked:
    """The result of looking at the new samples together. `lots` is keyed by the batch's name, with
    "" for all that training saw. `order` gives the column that holds each input."""

    summary: TrainingSummary | None = None
    order: Array | slice = field(default_factory=lambda: slice(None))
    lots: dict[str, Lot] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def rows_of(self, samples: NewSamples) -> list[tuple[Array, Lot]]:
        keys = np.where(np.isin(samples.batches, list(self.lots)), samples.batches, "")
        return [(keys == key, lot) for key, lot in self.lots.items()]

    def corrected(self, samples: NewSamples) -> Array:
        """Return the raw rows as the model gets them."""
        X = np.array(samples.X[:, self.order], order="C")
        for rows, lot in self.rows_of(samples):
            if self.summary and lot.shift.any():
                X[rows] = self.summary.moved(X[rows], -lot.shift)
        return X


@dataclass(frozen=True)
class Guard:
    """All that a model keeps of its training samples in order to check new ones."""

    summary: TrainingSummary
    terms: Terms
    blocks: list[BlockReference]
    cells: CellLimits
    fingerprints: Array

    @classmethod
    def of(
        cls, train: Dataset, batches: Array, logged: Array, held_out: Array, gauge: Gauge
    ) -> Self:
        """`logged` marks the inputs that are logarithms. `held_out` has each row's test scores."""
        summary, columns = gauge.summary, train.columns
        z, (terms, design) = summary.standard(train.X), Terms.of(train, batches, held_out)
        unit, blocks = np.where(summary.amounts | logged, 1 / summary.spread, 0), []
        for name in dict.fromkeys(columns.blocks[(columns.kinds == "metabolomics") & gauge.needed]):
            block = BlockReference.of(name, z, columns.blocks == name, unit, terms, design)
            if block and train.outcome.kind == "classes" and train.n_classes == 2:
                block = block.with_classes(z, design[:, 1:], train.y, gauge.needed, terms.repeats)
            blocks.append(block)
        cells, seen = CellLimits.of(train.X, gauge), fingerprints(train.X[:, gauge.needed])
        return cls(summary, terms, [block for block in blocks if block], cells, seen)

    def check(self, samples: NewSamples, gauge: Gauge) -> Checked:
        """Look at each batch as a whole. The order of the rows changes nothing."""
        ordered = np.argsort(samples.ids, kind="stable")
        X, batches = samples.X[ordered], samples.batches[ordered]
        order, doubt, findings = match_twins(_some(X), samples.twins, gauge)
        keys, lots = np.where(np.isin(batches, self.terms.batches), "", batches), {}
        X = X[:, order]

        def looked_at(rows: Array, which: str) -> Lot:
            lot, told = self._lot(X[_some(rows)], batches[_some(rows)], gauge)
            X[rows] = self.summary.moved(X[rows], -lot.shift)
            messages = (f"In {which}, {text}. That was corrected." for text in told)
            findings.extend(Finding("batch_corrected", which, message) for message in messages)
            return lot._replace(reason=doubt or lot.reason)

        for key in sorted(set(keys)):
            rows = np.flatnonzero(keys == key)
            lots[key] = looked_at(rows, f"batch {key!r}" if key else counted(len(rows), "sample"))
        # Small batches may share a fault that none of them shows alone.
        if len(passed := [key for key, lot in lots.items() if not lot.reason]) > 1:
            shared = looked_at(np.flatnonzero(np.isin(keys, passed)), "all batches")
            for key in passed:
                shift, failed = lots[key].shift + shared.shift, lots[key].failed | shared.failed
                lots[key] = Lot(shift, shared.reason, failed)
        return Checked(self.summary, order, lots, findings)

    def reasons(self, samples: NewSamples, X: Array, checked: Checked, gauge: Gauge) -> Array:
        """Return why each of the corrected rows `X` gets no call, or ""."""
        reasons, z = samples.faults.copy(), self.summary.standard(X)
        faults = self.summary.faults(X, z=z) & gauge.needed

        def withhold(rows: Array, fault: str, cells: Array) -> None:
            for row in np.flatnonzero(rows & (reasons == "")):
                reasons[row] = f"{fault}: {gauge.named(cells[row])}"

        for rows, lot in checked.rows_of(samples):
            for fault, cells, failed in zip(_THROUGHOUT, faults, lot.failed, strict=True):
                # Where most of a column is out of range, the rest of it is as wrong.
                own = (cells | (fault == _THROUGHOUT[-1])) & failed
                withhold(rows & own.any(axis=1), f"{fault} in much of the batch", own)
            reasons[rows & (reasons == "")] = lot.reason
        if (reasons != "").all():
            return reasons
        for fault, rows, cells in self.cells.exceeded(X, faults, gauge):
            withhold(rows, fault, cells)
        for block in self.blocks:
            levels, (low, high, _) = block.row_levels(z), block.levels
            if len(odd := np.flatnonzero(((levels < low) | (levels > high)) & (reasons == ""))):
                by = block.spread_out(levels[odd, None] * block.unit, X.shape[1])
                changes = gauge.changes(X[odd], self.summary.moved(X[odd], -by))
                for row in odd[changes > row_limit(gauge)]:
                    side = "high" if levels[row] > 0 else "low"
                    named = gauge.named(by[0])
                    reasons[row] = f"the {block.name} values are {side} throughout, as in {named}"
        return reasons

    def _lot(self, X: Array, batches: Array, gauge: Gauge) -> tuple[Lot, list[str]]:
        shift, reasons, told = np.zeros(X.shape[1]), [], []
        batch_terms = np.array([self.terms.of_batch(batch) for batch in batches])
        for block in self.blocks:
            if found := find_shift(X, batch_terms, block, self.terms, gauge):
                if found.reason:
                    reasons.append(found.reason)
                else:
                    shift += found.by
                    told.append(f"the {block.name} values {found.told}")
        X = self.summary.moved(X, -shift)
        for block in self.blocks if not reasons else ():
            reasons += _along_the_classes(X, batch_terms, block, self.terms, gauge)
        faults = self.summary.faults(X, margin=0) & gauge.needed
        rates = np.vstack([self.summary.gap_rates, np.full(X.shape[1], _OUTSIDE_RATE)])
        failed = bdtrc(faults.sum(axis=1) - 1, len(X), rates) < _SURPRISE
        mostly_outside = faults[-1].mean(axis=0) > _MOSTLY_OUTSIDE
        failed[-1] &= mostly_outside & (not reasons)  # Those say more.
        for cells, own in zip(faults & failed[:, None], failed, strict=True):
            if own.any() and gauge.at_stake(X, cells)[cells.any(axis=1)].mean() <= gauge.tolerance:
                own[:] = False
        return Lot(shift, "; ".join(reasons), failed), [] if reasons else told


def _along_the_classes(
    X: Array, batch_terms: Array, block: BlockReference, terms: Terms, gauge: Gauge
) -> list[str]:
    """Return a reason if the block's markers have moved together, and the model relies on them."""
    if not block.mixture:
        return []
    by = block.spread_out(block.mixture.direction / 4, X.shape[1])
    z = gauge.summary.standard(X)
    sound = ~gauge.summary.faults(X, z=z)[-1][:, by != 0].any(axis=1)
    values = block.values(z, batch_terms)
    if not block.mixture.contradicts(values[sound], terms.repeats):
        return []
    if gauge.bias(gauge.summary.typical(_PROBED_ROWS), by) <= gauge.tolerance:
        return []
    return [f"shifted together, in a way that no mix of the classes explains: {gauge.named(by)}"]


def _some(rows: Array) -> Array:
    return rows[:: -(-len(rows) // _MOST_ROWS)]
