"""The look that all figures share. Hues are Okabe and Ito's and Paul Tol's, which readers with
any common colour blindness can tell apart."""

from typing import Any

INK, GREY, FAINT, ACCENT, WARM = "#1f2a33", "#7d8790", "#c9cfd4", "#0b5d8f", "#c4500a"
MUTED = "#a9b1b8"
"""For marks that are read but should not catch the eye."""
MODALITIES = {"clinical": "#E69F00", "metabolomics": "#0072B2", "combined": "#009E73"}
OTHER_MODALITIES = ["#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255", "#555555"]
CONTROL, CASE = "#6699CC", "#994455"
CATEGORIES = [
    *["#332288", "#CC6677", "#44AA99", "#DDAA33", "#88CCEE"],
    *["#882255", "#117733", "#AA4499", "#999933", "#777777"],
]
RISING = ["#f4f7f9", "#b5d1e2", "#4f93bd", "#0b4a75"]
DIVERGING = ["#2166ac", "#92c5de", "#f4f4f4", "#f4a582", "#b2182b"]


def _shortened(most: int) -> dict[str, str]:
    """Cut a long name in the middle: the names of lipids differ at their ends."""
    return {"labelExpr": f"truncate('' + datum.label, {most}, 'center')"}


_TITLE = {"titleFontSize": 12, "titleFontWeight": "normal", "titleColor": INK}
_LABEL = {"labelFontSize": 11.5, "labelColor": "#45515b", "labelLimit": 330}
CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 6,
    "view": {"stroke": None, "continuousWidth": 420, "continuousHeight": 240, "step": 20},
    "axis": _TITLE | _LABEL | {"domainColor": FAINT, "tickColor": FAINT, "gridColor": "#eef0f2"},
    "axisY": {"maxExtent": 350},  # Or the title would be drawn over long names.
    "axisQuantitative": {"tickCount": 5, "titlePadding": 8, "titleLimit": 420},
    "axisDiscrete": {"ticks": False, "domain": False, "labelPadding": 9} | _shortened(52),
    "legend": _TITLE | _LABEL | {"orient": "top", "columns": 4, "symbolOpacity": 1, "offset": 12},
    "header": _LABEL
    | {"title": None, "labelFontWeight": "bold", "labelColor": INK}
    | _shortened(36),
    "title": {"anchor": "start", "fontSize": 12, "fontWeight": "normal", "color": INK, "offset": 8},
    "facet": {"spacing": 22},
    "mark": {"color": ACCENT, "tooltip": True},
    "text": {"color": INK, "fontSize": 11.5},
    "rule": {"color": INK},
    "line": {"strokeWidth": 1.8},
    "point": {"filled": True, "size": 50, "opacity": 1},
    "range": {"category": CATEGORIES, "heatmap": RISING, "ramp": RISING, "diverging": DIVERGING},
}
PHONE = CONFIG | {
    "axisDiscrete": CONFIG["axisDiscrete"] | _shortened(22),
    "legend": CONFIG["legend"] | {"columns": 2, "labelLimit": 140, "layout": {"anchor": "end"}},
}
