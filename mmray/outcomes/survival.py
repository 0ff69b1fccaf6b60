"""The time to an event as the target. numba is loaded only when something is scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.curves import cumulative_hazard, kaplan_meier, still_followed, weight_below
from mmray.outcomes.metrics import OF_SURVIVAL
from mmray.outcomes.outcome import Outcome, Words

TIME, EVENT = 0, 1
_FEWEST_CENSORED = 10


@dataclass(frozen=True)
class Survival(Outcome):
    """`y` is (rows, 3), as `encoded` makes it. A prediction is the risk, which is a log hazard
    ratio, and the chance of being free of the event at the `horizon`. `time` and `event` name the
    columns."""

    time: str
    event: str
    horizon: float

    kind = "survival"
    measured = OF_SURVIVAL
    chance, clear, useful = 0.5, 0.55, 0.7
    error, ratio, named_by = "brier", "hazard_ratio", ("time", "event")
    outputs = ("risk", "survival")
    labels = ("censored", "event")

    def encoded(self, time: Array, event: Array) -> Array:
        """Return `y`: the time, 1 for an event, and the row's weight at the horizon. That is the
        inverse chance of having been followed so long, or 0 for a row that was censored before."""
        followed = still_followed(time, event).at(np.minimum(time, self.horizon), "left")
        return np.column_stack([time, event, ((event > 0) | (time >= self.horizon)) / followed])

    @property
    def words(self) -> Words:
        says_more = self.event.lower() not in ("event", "status")
        subject = "the time to the event" + f" ({self.event})" * says_more
        return Words(
            subject=subject,
            question=f"Can {subject} be predicted?",
            metabolites_question="Which metabolites go with the risk?",
            higher_in="those at higher risk",
            pooled_effect="the log hazard ratio per standard deviation",
            pooled_axis="Log hazard ratio per standard deviation",
            strata="events and censored samples",
        )

    @property
    def contrasts(self) -> tuple[str, ...]:
        return (self.event,)

    def targets(self, y: Array) -> Array:
        """Return the log-rank scores: each row's events less those expected in its time."""
        return (y[:, EVENT] - expected_events(y))[:, None]

    def strata(self, y: Array) -> Array:
        """Return 1 for an event. A handful of censored rows make no stratum of their own."""
        events = y[:, EVENT].astype(np.int64)
        return events if len(y) - events.sum() >= _FEWEST_CENSORED else np.zeros_like(events)

    def labelled(self, y: Array) -> Array:
        return y[:, EVENT].astype(np.int64)

    def lacks(self, y: Array) -> str:
        outlasted = y[y[:, EVENT] > 0, TIME] < y[:, TIME].max(initial=0)
        return "" if outlasted.any() else "no event that another sample outlasts"

    def measures(
        self,
        y: Array,
        predictions: Array,
        verdicts: Array,
        weights: Array,
        levels: Array | None = None,
    ) -> Array:
        parts = [slice(None)] if levels is None else [levels == one for one in np.unique(levels)]
        sums = np.sum([self._fractions(y[at], predictions[at], weights[:, at]) for at in parts], 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (sums[:, 0] / sums[:, 1]).T

    def _fractions(self, y: Array, predictions: Array, weights: Array) -> Array:
        """Return (metrics, 2, draws): the numerator and the denominator of each metric."""
        from mmray.outcomes.concordance import concordant_pairs

        (time, event, inverse), (risk, survival) = y.T, predictions.T
        case = (event > 0) & (time <= self.horizon)
        ordered, pairs = concordant_pairs(time, event > 0, risk, weights)
        uno, cases, others = case * inverse**2, weights * inverse * case, weights * inverse * ~case
        outranked = np.vecdot(cases, weight_below(risk, others))
        return np.array(
            [
                (ordered.sum(axis=1), pairs.sum(axis=1)),
                (ordered @ uno, pairs @ uno),
                (outranked, cases.sum(axis=1) * others.sum(axis=1)),
                (cases @ survival**2 + others @ (1 - survival) ** 2, weights.sum(axis=1)),
            ]
        )

    def by_luck(self, y: Array) -> dict[str, float]:
        free = float(kaplan_meier(y[:, TIME], y[:, EVENT]).at(self.horizon))
        return dict.fromkeys(self.metrics, self.chance) | {"brier": free * (1 - free)}

    def summary(self, y: Array) -> str:
        events, longest = int(y[:, EVENT].sum()), y[:, TIME].max()
        return f"{events:,} events; {self.time} up to {longest:g}, horizon {self.horizon:g}"

    def from_table(self, table: Any) -> Array:
        return self.encoded(np.asarray(table["time"], float), np.asarray(table["event"], float))

    def observed(self, y: Array) -> ArrayTable:
        return {"time": y[:, TIME], "event": y[:, EVENT].astype(np.int64)}


def default_horizon(time: Array, event: Array) -> float:
    """Return the time, to two figures, by which three quarters of the events have happened. If
    three quarters of the follow-ups have ended before, it is that time."""
    latest = min(np.quantile(own, 0.75) for own in (time[event > 0], time))
    return min(float(f"{max(latest, np.median(time[event > 0])):.2g}"), float(time.max()))


def expected_events(y: Array) -> Array:
    """Return the events that each row is expected to have in its time, if all have one hazard."""
    return cumulative_hazard(y[:, TIME], y[:, EVENT]).at(y[:, TIME])
