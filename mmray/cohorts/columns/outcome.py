"""A continuous outcome's values, or a survival outcome's times and events."""

import re

import numpy as np

from mmray.cohorts.columns.types import refuse_words
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import bare, counted, fold, listed, match_name, unify
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.survival import Survival
from mmray.study.cohort import OutcomeSpec

FEWEST_EVENTS, FEWEST_VALUES = 10, 3
_YES = {"1", "yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "是"}
_NO = {"0", "no", "n", "false", "f", "none", "nein", "nee", "non", "não", "否"}
_HAPPENED = re.compile(
    r"dead|death|died|deceased|expired|dod|nonsurviv(or|ed|al)|event|failure|failed|relapsed?"
    r"|recurr(ed|ence)|progress(ed|ion)|metastasis|incident|tot|verstorben|décédé|fallecido|死亡"
)
_NOT_HAPPENED = re.compile(
    r"alive|living|surviv(or|ed|al)|censor(ed)?|ned|lost(tofollowup)?|\w+free"
    r"|lebend|vivant|vivo|存活"
)
_NEGATION = re.compile(r"^(no[nt]?|without)")
# In such a column, 1 or "yes" may well mean that there was no event.
_NAMES_THE_OPPOSITE = re.compile(r"^(is)?(cens(or|ored|oring)?|cnsr|alive|living|surviv\w{2})$")


def read_outcome(
    table: Table, ids: Array, spec: OutcomeSpec
) -> tuple[dict[str, Array], Array, list[Finding]]:
    """Return the columns `value`, or `time` and `event`; then coarse labels, and findings.

    The labels are thirds of the value, or whether the event happened. They serve the checks of the
    design and the colours of figures, and no model sees them.
    """
    if spec.value:
        values = _numbers(table, spec.value)
        _check_values(values, spec.value)
        outcome = Continuous(spec.value)
        return {"value": values}, np.array(outcome.labels, object)[outcome.labelled(values)], []
    assert spec.time and spec.event
    if table.position(spec.time) == table.position(spec.event):
        raise InputError(f"{spec.time!r} cannot be both the `time` and the `event`.")
    time = _numbers(table, spec.time)
    _check_times(time, ids, spec)
    event, reading = read_events(table.text(table.position(spec.event)), spec)
    if event.sum() < FEWEST_EVENTS:
        raise InputError(
            f"{spec.event!r} has too few events: {event.sum()} in {len(event)} samples, and a "
            f"model of survival needs at least {FEWEST_EVENTS}. {reading}"
        )
    labels = np.array(Survival.labels, object)[event.astype(int)]
    findings = [Finding("event_coding", spec.event, reading)]
    return {"time": time, "event": event.astype(float)}, labels, findings


def read_events(typed: Array, spec: OutcomeSpec) -> tuple[Array, str]:
    """Return whether each row had the event, and a sentence that says how that was read."""
    values = np.array(unify(typed.tolist()))
    levels, where = sorted(set(values.tolist())), f"column {spec.event!r}"
    happened = [match_name(name, levels, "value", where) for name in spec.event_is]
    if not happened:
        meanings = [_meaning(level, spec.event or "") for level in levels]
        if None in meanings:
            raise InputError(
                f"The coding of {spec.event!r} is ambiguous: it is not clear which of "
                f"{listed(levels)} means that the event happened. Say so with `--event-is VALUE`, "
                "or in a study with `outcome: {event_is: VALUE}`."
            )
        happened = [level for level, meant in zip(levels, meanings, strict=True) if meant]
    event = np.isin(values, happened)
    others = listed(level for level in levels if level not in happened) or "nothing"
    return event, (
        f"In {spec.event!r}, {listed(happened) or 'nothing'} was read as the event "
        f"({counted(int(event.sum()), 'sample')}) and {others} as censored ({(~event).sum():,})."
    )


def _meaning(level: str, column: str) -> bool | None:
    """Return whether a value means the event, or None if that cannot be told."""
    if fold(level) in _YES | _NO:
        return None if _NAMES_THE_OPPOSITE.match(bare(column)) else fold(level) in _YES
    word = bare(level).lstrip("0123456789")  # As in `1:DECEASED`
    for form, negated in ((word, False), (_NEGATION.sub("", word), True)):
        if _HAPPENED.fullmatch(form) or _NOT_HAPPENED.fullmatch(form):
            return bool(_HAPPENED.fullmatch(form)) != negated
    return None


def _numbers(table: Table, name: str) -> Array:
    column = table.position(name)
    advice = "An outcome needs a plain number in every row: correct it, or empty the cell."
    refuse_words(table, column, advice, exact=True)
    return table.grid[ALL, [column]].numbers[:, 0].astype(float)


def _check_values(values: Array, name: str) -> None:
    if len(distinct := np.unique(values)) < FEWEST_VALUES:
        raise InputError(
            f"{name!r} has only {listed(f'{value:g}' for value in distinct)}: too few values for "
            "a continuous outcome. For two classes, name it as the `label`."
        )
    if distinct[0] in (-1, -9, -99, -999, -9999) and distinct[1] > distinct[-1] / 10 > 0:
        raise InputError(
            f"{name!r} holds {distinct[0]:g} among positive values, which looks like a code for a "
            f"missing one. Empty those cells, or give the table `replace: {{{distinct[0]:g}: NA}}`."
        )


def _check_times(time: Array, ids: Array, spec: OutcomeSpec) -> None:
    if (negative := ids[time < 0]).size:
        raise InputError(
            f"{spec.time!r} is negative for {listed(negative)}. A time counts from the start of "
            "follow-up: correct those cells, or empty them to leave the samples out."
        )
    if len(distinct := np.unique(time)) < FEWEST_VALUES:
        raise InputError(
            f"{spec.time!r} has only {listed(f'{value:g}' for value in distinct)}: too few values "
            "for a time. Check that `time` and `event` are not swapped."
        )
    if spec.horizon and spec.horizon > time.max():
        raise InputError(
            f"The horizon, {spec.horizon:g}, is past the longest time in {spec.time!r}, "
            f"{time.max():g}. Give it in the same unit."
        )
