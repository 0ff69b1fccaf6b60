"""The test predictions of the time to an event."""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.outcomes import curves
from mmray.outcomes.survival import Survival
from mmray.report.colours import modality_colour
from mmray.report.describing import untested_note
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import CASE, CONTROL, GREY
from mmray.report.task import TaskView
from mmray.report.vega import Spec, coloured, layers, mark, names, number, only, square

_GROUPS = {"low risk": CONTROL, "middle risk": GREY, "high risk": CASE}
_MOST_STEPS, _EVENTS_PER_GROUP = 300, 15
_FIRST_LINE, _LINE = -0.15, -0.07
"""The heights of the numbers at risk, on the axis of the share without the event."""


def _outcome(task: TaskView) -> Survival:
    assert isinstance(task.outcome, Survival)
    return task.outcome


def _ticks(end: float) -> Array:
    """Return about six round times from zero."""
    power = 10 ** np.floor(np.log10(end / 6))
    step = power * next(size for size in (1, 2, 2.5, 5, 10) if end / (size * power) <= 7)
    return np.arange(0, end * (1 + 1e-9), step)


def _curve(time: Array, event: Array, ticks: Array, line: float) -> pd.DataFrame:
    """Return the steps of one group's curve, then its numbers at risk at the `ticks`."""
    drops = np.unique(time[event > 0])
    at = np.unique([0, *drops[:: len(drops) // _MOST_STEPS + 1], *drops[-1:], time.max()])
    steps = {
        "time": np.append(0, at),
        "event_free": np.append(1, curves.kaplan_meier(time, event).at(at)),
    }
    counts = {"time": ticks, "at_risk": (time >= ticks[:, None]).sum(axis=1), "line": line}
    return pd.concat([pd.DataFrame(steps), pd.DataFrame(counts)])


@exhibit("performance", "Kaplan-Meier curves by predicted risk", ["predictions"], ["survival"])
def kaplan_meier(task: TaskView) -> Drawing:
    rows = task.rows("predictions", model=task.best["model"])
    # Risks are comparable only within one fit, so each counts by its rank there.
    rows = rows.assign(rank=rows.groupby(["modality", "split", "seed"])["risk"].rank(pct=True))
    ticks, parts = _ticks(rows["time"].max()), []
    for modality, own in rows.groupby("modality", sort=False):
        samples = own.groupby("id")[["time", "event", "rank"]].mean()
        thirds = (3 * (samples["rank"].rank() - 0.5) // len(samples)).astype(int)
        for third, group in samples.groupby(thirds):
            line = _FIRST_LINE + _LINE * third
            curve = _curve(group["time"].to_numpy(), group["event"].to_numpy(), ticks, line)
            about = {"model": task.best["model"], "modality": modality}
            parts.append(curve.assign(**about, group=list(_GROUPS)[third]))
    colour, shares = coloured("group", _GROUPS), np.linspace(0, 1, 6).round(1).tolist()
    x = number("time", _outcome(task).time, zero=True, nice=False, padding=14)
    x["axis"] = {"values": ticks.tolist(), "grid": False}
    y = number("event_free", "Share without the event", domain=[-0.34, 1], nice=False)
    y["axis"] = {"values": shares, "tickCount": len(shares) + 2}
    heading = {"align": "left", "dx": -8, "color": GREY, "tooltip": None, "text": "Number at risk"}
    place: Spec = {"x": x | {"aggregate": "min"}, "y": {"datum": _FIRST_LINE - _LINE}}
    steps = mark("line", {"interpolate": "step-after"}, x=x, y=y, color=colour)
    counts = mark("text", x=x, y=y | {"field": "line"}, color=colour, text=names("at_risk"))
    spec = layers(
        only("isValid(datum.event_free)", steps),
        only("isValid(datum.at_risk)", counts),
        mark("text", heading, **place),
        width=440,
        height=330,
    )
    caption = (
        "The samples in thirds by their risk, as predicted by fits that never saw them. Curves "
        "that lie apart mean that the risk tells who has the event first. A log-rank test of these "
        f"groups would not be valid: go by the {task.outcome.title} and the permutation test."
    )
    return Drawing(
        task.best_first(pd.concat(parts)), spec, caption + untested_note(task), ["modality"]
    )


@exhibit("performance", "Calibration at the horizon", ["predictions"], ["survival"])
def horizon_calibration(task: TaskView) -> Drawing:
    outcome, samples, rows = _outcome(task), task["samples"], []
    events = samples["event"][samples["time"] <= outcome.horizon].sum()
    bins = int(np.clip(events // _EVENTS_PER_GROUP, 3, 10))
    for key, own in task["predictions"].groupby(["model", "modality"], sort=False):
        for _, part in own.groupby(np.ceil(bins * own["survival"].rank(pct=True))):
            free = curves.kaplan_meier(part["time"].to_numpy(), part["event"].to_numpy())
            predicted, observed = 1 - part["survival"].mean(), 1 - free.at(outcome.horizon)
            rows.append([*key, predicted, float(observed), len(part)])
    columns = ["model", "modality", "predicted", "observed", "predictions"]
    table = pd.DataFrame(rows, columns=columns)
    top = float(min(1, 1.1 * table[["predicted", "observed"]].max(axis=None)))
    x = number("predicted", "Predicted chance of the event", domain=[0, top], nice=False)
    y = number("observed", "Observed share (Kaplan-Meier)", domain=[0, top], nice=False)
    line = mark("line", {"point": True}, x=x, y=y, color=modality_colour(task))
    caption = (
        f"The chance of the event by {outcome.time} = {outcome.horizon:g}, for test predictions in "
        f"{bins} groups of about equal size. On the diagonal a chance means what it says. A "
        "flatter curve is overconfident, and a steeper one too timid."
    )
    return Drawing(task.best_first(table, ["model"]), square(line, high=top), caption, ["model"])
