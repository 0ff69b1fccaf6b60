"""Short ways to write the parts of a Vega-Lite specification, which is a plain dict."""

from collections.abc import Sequence
from typing import Any

from mmray.report.style import GREY, INK

Spec = dict[str, Any]
_LINES = (
    r"slice(split(trim(replace('' + datum.label, regexp('(.{1,14})([ +_]|$)', 'g'), '$1$2\n')),"
    r" '\n'), 0, 4)"
)
"""An expression that breaks a label into short lines."""


def number(field: str, title: str | None = None, **scale: Any) -> Spec:
    """A quantitative channel. Keywords set its scale, which need not reach zero."""
    zero = {} if scale.get("type") == "log" else {"zero": False}
    return {"field": field, "type": "quantitative", "title": title, "scale": zero | scale}


def share(field: str, title: str) -> Spec:
    """A quantitative channel from 0 to 1."""
    return number(field, title, domain=[0, 1])


def names(field: str, title: str | None = None) -> Spec:
    """A channel of categories, in the order of the table's rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None}


def roc_axes() -> dict[str, Spec]:
    return {
        "x": share("false_positive_rate", "1 − specificity"),
        "y": share("sensitivity", "Sensitivity"),
    }


def coloured(field: str, colours: dict[str, str], title: str | None = None) -> Spec:
    return names(field, title) | {"scale": {"domain": [*colours], "range": [*colours.values()]}}


def tips(*fields: str) -> Any:
    """A tooltip channel that shows these fields as they are."""
    return [{"field": field, "type": "nominal"} for field in fields]


def mark(kind: str, style: Spec | None = None, **encoding: Spec) -> Spec:
    return {"mark": {"type": kind, **(style or {})}, "encoding": encoding}


def layers(*parts: Spec, **properties: Any) -> Spec:
    return {"layer": list(parts), **properties}


def only(condition: str | Spec, part: Spec) -> Spec:
    """`part` for the rows that meet a predicate. Never put a user's text into an expression."""
    return part | {"transform": [{"filter": condition}, *part.get("transform", [])]}


def guide(**at: float) -> Spec:
    """A dashed line: `x=` or `y=` alone runs across the plot, and `x, y, x2, y2` anywhere."""
    style = {"color": GREY, "strokeDash": [4, 3], "tooltip": None}
    kinds = {"x": {"type": "quantitative"}, "y": {"type": "quantitative"}}
    line = mark("rule", style, **{key: {"datum": at[key]} | kinds.get(key, {}) for key in at})
    return line | {"transform": [{"aggregate": [{"op": "count", "as": "rows"}]}]}


def square(*parts: Spec, side: int = 300, low: float = 0, high: float = 1) -> Spec:
    """`parts` on a square plot, over its dashed diagonal from `low` to `high`."""
    return layers(guide(x=low, y=low, x2=high, y2=high), *parts, width=side, height=side)


def panels(
    spec: Spec, by: str, columns: int = 3, free: Sequence[str] = (), **properties: Any
) -> Spec:
    """One copy of `spec` for each value of `by`. The channels in `free` get scales of their own.
    The page uses fewer columns on a narrow screen."""
    return {
        # Panels, unlike axes, do not keep the order of the rows unless they are sorted by it.
        "transform": [{"window": [{"op": "row_number", "as": "table row"}]}],
        "facet": names(by) | {"sort": {"field": "table row", "op": "min"}},
        "columns": columns,
        "spec": spec | properties,
        "resolve": {"scale": dict.fromkeys(free, "independent")},
    }


def intervals(
    x: Spec, y: Spec, low: str = "ci_low", high: str = "ci_high", **encoding: Spec
) -> list[Spec]:
    """The layers of a dot at `x` on a line from `low` to `high`, for each `y`."""
    ends = {"x": x | {"field": low}, "x2": {"field": high}}
    return [
        mark("rule", {"strokeWidth": 1.6, "tooltip": None}, y=y, **ends, **encoding),
        mark("point", {"color": INK, "tooltip": {"content": "data"}}, x=x, y=y, **encoding),
    ]


def banded(field: str, within: str, count: int) -> tuple[Spec, Spec]:
    """The channels and the size that give each `field` a band, holding `count` of `within`."""
    ruled = {"grid": count > 1, "tickBand": "extent"}
    y = names(field) | {"scale": {"padding": 0}, "axis": ruled}
    height = {"step": 12 + 9 * count, "for": "position"}
    return {"y": y, "yOffset": names(within) | {"scale": {"padding": 1.1}}}, {
        "width": 420,
        "height": height,
    }


def tiles(x: Spec, y: Spec, colour: Spec, text: str | None = None, dark: str = "false") -> Spec:
    """A heatmap. The column `text` is written on the tiles, in white where `dark` holds."""
    style = {"stroke": "white", "strokeWidth": 1.5, "tooltip": {"content": "data"}}
    raised = {"expr": f"7 + 13 * (length({_LINES}) - 1)"}
    wrapped = {"labelExpr": _LINES, "labelLineHeight": 13, "labelPadding": raised, "labelLimit": 92}
    x = {"axis": {"orient": "top", "labelAngle": 0} | wrapped} | x
    parts = [mark("rect", style, x=x, y=y, color=colour)]
    if text:
        ink = {"condition": {"test": dark, "value": "white"}, "value": INK}
        parts.append(mark("text", {"tooltip": None}, x=x, y=y, text={"field": text}, color=ink))
    return layers(*parts, width={"step": 96}, height={"step": 28 if text else 18})
