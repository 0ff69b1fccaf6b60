"""Empirical distributions: weighted ranks, survival curves and cumulative hazards."""

from typing import Literal, NamedTuple

import numpy as np

from mmray.common.arrays import Array


class Steps(NamedTuple):
    """`values` holds the value before the first of `times`, then the one from each time on."""

    times: Array
    values: Array

    def at(self, times: Array | float, side: Literal["left", "right"] = "right") -> Array:
        """Return the values at `times`, or with `left` just before them."""
        return self.values[self.times.searchsorted(times, side)]


def weight_below(values: Array, weights: Array) -> Array:
    """Return (draws, rows): the weight of the lower values, plus half that of the equal ones."""
    order = np.argsort(values)
    running = np.cumulative_sum(weights[:, order], axis=1, include_initial=True)
    first, past = values[order].searchsorted(values), values[order].searchsorted(values, "right")
    return (running[:, first] + running[:, past]) / 2


def counts(time: Array, event: Array, weights: Array | None = None) -> tuple[Array, Array, Array]:
    """Return the distinct times, the events at each, and the weight still at risk just before."""
    times, position = np.unique(time, return_inverse=True)
    return times, np.bincount(position, event), np.bincount(position, weights)[::-1].cumsum()[::-1]


def kaplan_meier(time: Array, event: Array) -> Steps:
    """Return the share that is still free of the event."""
    times, events, at_risk = counts(time, event)
    return Steps(times, np.append(1, np.cumprod(1 - events / at_risk)))


def still_followed(time: Array, event: Array) -> Steps:
    """Return the chance of not having been censored. At a tie, the event comes first."""
    times, censored, at_risk = counts(time, 1 - event)
    exposed = np.maximum(at_risk - counts(time, event)[1], 1)
    return Steps(times, np.append(1, np.cumprod(1 - censored / exposed)))


def cumulative_hazard(time: Array, event: Array, ratios: Array | None = None) -> Steps:
    """Return Nelson and Aalen's estimate, or with the rows' hazard `ratios` Breslow's baseline."""
    times, events, at_risk = counts(time, event, ratios)
    return Steps(times, np.append(0, np.cumsum(events / at_risk)))
