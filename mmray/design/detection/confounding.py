"""The levels within which a task is judged, if technical factors go with its outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from mmray.common.arrays import Array
from mmray.common.findings import BATCH_CONFOUNDED, WHOLLY_CONFOUNDED, Finding
from mmray.common.names import listed
from mmray.design.detection.clues import coarse_classes
from mmray.design.detection.factors import Factor
from mmray.design.task import Task
from mmray.stats.arrays import indicators, numbered, standardised
from mmray.stats.confounding import chi_squared, comparable, crossed, dependence_p
from mmray.stats.significance import LEVEL

_FEWEST_COMPARABLE = 5
_STRONG = 0.25
"""Cramér's V of a factor that deserves a warning."""


def within_factors(task: Task, factors: Sequence[Factor]) -> tuple[Task, list[Finding]]:
    """Return the task with the levels that it is judged within, or with no claim if none serve."""
    levels, findings = np.zeros(len(task.y), int), []
    judged: list[Factor] = []
    for factor in (f._replace(values=f.values[task.rows]) for f in factors):
        if not _goes_with(task, factor, levels):
            continue
        if factor.ignored:
            findings += [_ignored(factor)] * (_strength(task, _as_levels(factor)) >= _STRONG)
            continue
        for own in [factor] if factor.levels else _stretches(task, factor, levels):
            if _pairs_compared(task, finer := crossed(levels, own.values)):
                levels = finer
                judged.append(own)
                break
        else:
            alone = not factor.levels or not _pairs_compared(task, factor.values)
            refusal = _refusal(task, [factor] if alone else [*judged, factor])
            return replace(task, no_claim=refusal), [refusal]
    if not judged:
        return task, findings
    findings += _judged(task, judged, levels)
    if task.batches is not None and _comparable(task, both := crossed(levels, task.batches)) >= (
        0.7 * _comparable(task, levels)
    ):
        levels = both
    return replace(task, batches=levels, confounded=True), findings


def _classes(task: Task) -> Array:
    return coarse_classes(task.outcome, task.y)


def _units(task: Task) -> Array:
    return numbered(task.groups, len(task.y))


def _comparable(task: Task, levels: Array) -> int:
    return comparable(_classes(task), levels, _units(task))


def _goes_with(task: Task, factor: Factor, given: Array) -> bool:
    """Return whether a factor is related to the outcome within the levels `given`."""
    own = _as_levels(factor).values
    if factor.levels:
        return _p_value(task, indicators(own), given, own) <= LEVEL
    trend, blocks = _p_value(task, _centred(factor), given), _p_value(task, indicators(own), given)
    return min(trend, 4 * blocks) <= LEVEL


def _p_value(task: Task, terms: Array, given: Array, levels: Array | None = None) -> float:
    """Return the p-value of the outcome against `terms`. A subject counts once in each level."""
    cells = crossed(_units(task), _classes(task), given, given if levels is None else levels)
    rows = np.unique(cells, return_index=True)[1]
    return dependence_p(task.outcome.targets(task.y)[rows], terms[rows], given[rows])


def _centred(factor: Factor) -> Array:
    return standardised(factor.values[:, None])


def _as_levels(factor: Factor, size: int = 0, start: int = 0) -> Factor:
    """Return a place in time cut into stretches of `size` samples, by default about an eighth."""
    if factor.levels:
        return factor
    known, size = ~np.isnan(factor.values), size or max(len(factor.values) // 8, 6)
    places = np.searchsorted(np.sort(factor.values), factor.values)
    values = numbered(np.where(known, (places + start) // size, len(places)), 0)
    return factor._replace(values=values, levels=tuple(map(str, range(values.max() + 1))))


def _stretches(task: Task, factor: Factor, given: Array) -> Iterator[Factor]:
    """Yield cuts of a place in time, longest first, within which it says nothing of the outcome."""
    size = max(len(task.y) // 8, 6)
    while size >= 4:
        for cut in (_as_levels(factor, size, start) for start in (0, size // 2)):
            if _p_value(task, _centred(factor), crossed(given, cut.values)) > 0.2:
                yield cut
        size = size * 2 // 3


def _pairs_compared(task: Task, levels: Array) -> list[tuple[int, int]]:
    """Return the pairs of strata that enough subjects of one level can be compared in."""
    strata, units, found = _classes(task), _units(task), []
    for pair in combinations(np.unique(strata).tolist(), 2):
        rows = np.isin(strata, pair)
        fewest = min(len(np.unique(units[strata == stratum])) for stratum in pair)
        needed = min(_FEWEST_COMPARABLE, np.ceil(fewest / 3))
        if comparable(strata[rows], levels[rows], units[rows]) >= needed:
            found.append(pair)
    return found


def _strength(task: Task, factor: Factor) -> float:
    """Return Cramér's V, less what chance gives."""
    statistic, sizes = chi_squared(factor.values, _classes(task))
    return float(np.sqrt(max(statistic - sizes.prod(), 0) / len(task.y) / max(sizes.min(), 1)))


def _names(factors: Sequence[Factor]) -> str:
    return " and ".join(repr(factor.name) for factor in factors)


def _names_go(factors: Sequence[Factor]) -> str:
    return f"{_names(factors)} {'go' if factors[1:] else 'goes'}"


def _judged(task: Task, factors: Sequence[Factor], levels: Array) -> Iterator[Finding]:
    subject = ", ".join(factor.name for factor in factors)
    message = (
        f"{_names_go(factors)} with {task.outcome.words.subject}, so every score, test and feature "
        f"compares only samples that are alike in {'those' if factors[1:] else 'that'}."
    )
    strong = max(_strength(task, factor) for factor in factors) >= _STRONG
    if strong:
        message += " A model may still have learned it, so check it on samples from a new batch."
    yield Finding(BATCH_CONFOUNDED, subject, message, "warning" if strong else "note")
    if task.outcome.kind == "classes":
        compared = {k for pair in _pairs_compared(task, levels) for k in pair}
        if lone := [name for k, name in enumerate(task.outcome.outputs) if k not in compared]:
            message = (
                f"Nothing can be said of {listed(lone)}: too few such samples share a level of "
                f"{_names(factors)} with another class."
            )
            yield Finding("class_confounded", subject, message, "warning")


def _refusal(task: Task, factors: Sequence[Factor]) -> Finding:
    message = (
        f"{_names_go(factors)} so closely with {task.outcome.words.subject} that "
        "any difference may be technical. No analysis can part the two: measure some samples "
        "again, in mixed batches and random order. If that is biology, set `batch: none` "
        "(--batch none)."
    )
    return Finding(WHOLLY_CONFOUNDED, ", ".join(f.name for f in factors), message, "warning")


def _ignored(factor: Factor) -> Finding:
    message = (
        f"{factor.name!r} looks technical and goes with the outcome, but the study ignores it. The "
        "results may come from it alone: take it out of `ignore` to have it allowed for."
    )
    return Finding("factor_ignored", factor.name, message, "warning")
