"""The figures of the look-up, whose tables `assets/lookup.js` makes in the browser."""

from mmray.report.colours import class_colour
from mmray.report.style import ACCENT, DIVERGING, INK
from mmray.report.task import TaskView
from mmray.report.vega import Spec, coloured, layers, mark, names, number, roc_axes, square, tips

_HOLLOW = {"condition": {"test": "datum.zero", "value": 0}, "value": 0.7}
_DOT = {"size": 18, "strokeWidth": 0.8, "filled": False}


def one_feature_specs(task: TaskView) -> dict[str, Spec]:
    """Return each figure by the name of the script's function that makes its table. The channel of
    the field `value` gets the feature's name as its title, and a log scale where that fits."""
    if task.outcome.kind == "continuous":
        return {"values": _against_outcome(task)}
    if task.outcome.kind == "survival":
        return {"values": _by_label(task), "survival": _survival(task)}
    return {"values": _by_label(task), "roc": _roc(task)}


def _value() -> Spec:
    return number("value", nice=False, padding=10) | {
        "axis": {"format": ",~g", "labelOverlap": True}
    }


def _by_label(task: TaskView) -> Spec:
    colour, labels = class_colour(task) | {"legend": None}, task.classes
    x, y = _value(), names("label") | {"scale": {"domain": labels}, "axis": {"labelLimit": 110}}
    dots = mark("point", _DOT, x=x, y=y, yOffset=number("side", domain=[-1, 1]), color=colour)
    dots["encoding"] |= {"fill": colour, "fillOpacity": _HOLLOW, "tooltip": tips("id", "value")}
    middle: Spec = {"y": y, "yOffset": {"datum": 0}}
    ends: Spec = {"x": x | {"aggregate": "q1"}, "x2": {"field": "value", "aggregate": "q3"}}
    median = {"color": INK, "thickness": 2, "opacity": 1, "orient": "vertical", "size": 30}
    return layers(
        dots,
        mark("rule", {"strokeWidth": 2, "tooltip": None}, **ends, **middle),
        mark("tick", median | {"tooltip": None}, x=x | {"aggregate": "median"}, **middle),
        width=330,
        height=max(200, 50 * len(labels)),
    )


def _against_outcome(task: TaskView) -> Spec:
    x, style = number("outcome", task.outcome.contrasts[0]), {"color": ACCENT, "fill": ACCENT}
    dots = mark("point", _DOT | style, x=x, y=_value(), fillOpacity=_HOLLOW)
    dots["encoding"]["tooltip"] = tips("id", "outcome", "value")
    return layers(dots, width=380, height=260)


def _roc(task: TaskView) -> Spec:
    colour = class_colour(task) | ({"legend": None} if task.case else {})
    return square(mark("line", **roc_axes(), color=colour, order={"field": "vertex"}), side=200)


def _survival(task: TaskView) -> Spec:
    x = number("time", task["outcome"]["time"].iloc[0], zero=True)
    y = number("survival", "Free of the event", domain=[0, 1]) | {"axis": {"format": "%"}}
    halves = {"up to the median": DIVERGING[0], "above it": DIVERGING[-1]}
    line = mark("line", {"interpolate": "step-after"}, x=x, y=y, color=coloured("half", halves))
    return layers(line, width=240, height=200)
