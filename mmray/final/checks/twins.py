"""Columns that share a name and have no annotation, told apart by their values if at all."""

import numpy as np

from mmray.cohorts.new_samples.matching import assigned
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.common.names import listed
from mmray.final.checks.gauge import Gauge
from mmray.preprocess.profile import Profile

_BETWEEN_BATCHES = 0.2
"""The variance of a batch's standardised mean that its outcomes or a slight shift may explain."""
_LOG_ODDS = 7.0


def match_twins(X: Array, twins: list[Array], gauge: Gauge) -> tuple[Array, str, list[Finding]]:
    """Return the column of `X` that holds each input, why no call can be made if so, and notes."""
    order, doubtful = np.arange(X.shape[1]), np.zeros(X.shape[1], bool)
    for own in twins:
        costs = np.array([_misfit(X[:, own], at, gauge) for at in own])
        chosen, unsure = assigned(costs, _LOG_ODDS)
        order[own], doubtful[own] = own[chosen], unsure | (len(own) == 1)
    findings, reason = [], ""
    shared = np.isin(np.arange(len(order)), [at for own in twins for at in own]) & gauge.needed
    if len(names := gauge.names[shared & ~doubtful]):
        message = (
            f"{listed(names)} share their names and have no mass or retention time, so they were "
            "told apart by their levels. Give them distinct names to be sure."
        )
        findings.append(Finding("matched_by_level", ", ".join(names[:12]), message, "warning"))
    if len(names := gauge.names[shared & doubtful]):
        message = (
            f"{listed(names)} share their names with other columns, and nothing tells them apart. "
            "Head each column with its name as given here, or add the mass and retention time."
        )
        findings.append(Finding("repeated_names", ", ".join(names[:12]), message, "warning"))
        if _if_exchanged(X[:, order], twins, doubtful, gauge) > gauge.tolerance:
            reason = f"cannot be told from a column of the same name: {gauge.named(doubtful)}"
    return order, reason, findings


def _misfit(candidates: Array, at: int, gauge: Gauge) -> Array:
    """Return minus the log likelihood that each of the `candidates` columns is the input `at`."""
    summary = gauge.summary
    if summary.amounts[at]:
        candidates = np.log(np.where(candidates > 0, candidates, np.nan))
    z = Profile((candidates - summary.centre[at]) / summary.spread[at])
    return z.mean**2 / 2 / (_BETWEEN_BATCHES + 1 / np.maximum(len(candidates) - z.gaps, 1))


def _if_exchanged(X: Array, twins: list[Array], doubtful: Array, gauge: Gauge) -> float:
    """Return how far a score moves on average if the doubtful columns are in fact the others."""
    other, alone = X.copy(), np.zeros(X.shape, bool)
    for own in (own[doubtful[own]] for own in twins):
        other[:, own], alone[:, own] = X[:, np.roll(own, 1)], len(own) == 1
    return float(np.mean(gauge.changes(X, other) + gauge.at_stake(X, alone)))
