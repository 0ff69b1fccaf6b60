"""Names beside the points of a scatter plot, placed so that no two collide."""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report.style import GREY
from mmray.report.vega import Spec, layers, mark, number, only

WIDTH, HEIGHT = 420, 340
_PADDING, _FONT, _LINE, _LONGEST = 14, 11, 13, 30
_ANGLES, _REACHES = np.linspace(0, 2 * np.pi, 16, endpoint=False), [6, 14, 26, 42, 64, 92, 130]
_COST_OF_COVERING, _COST_OF_CROSSING = 25, 60
"""The costs of a hidden point and of a line through a label, in pixels of distance."""


def with_labels(table: pd.DataFrame, x: str, y: str, named: pd.Index) -> pd.DataFrame:
    """Return one plot's rows with the columns that `labelled_plot` draws. The rows `named` get
    their `feature` as a label, in that order, as long as there is room."""
    low, high = _frame(table[[x, y]].to_numpy(float))
    per_pixel = (high - low) / (np.array([WIDTH, HEIGHT]) - 2 * _PADDING)
    points = (table[[x, y]].to_numpy(float) - low) / per_pixel + _PADDING
    texts = [_shortened(name) for name in table.loc[named, "feature"]]
    places = placed(points, table.index.get_indexer(named), texts)
    found = pd.DataFrame(
        (places.reshape(-1, 2, 2) - _PADDING).reshape(-1, 4) * np.tile(per_pixel, 2)
        + np.tile(low, 2),
        named,
        ["label_x", "label_y", "line_x", "line_y"],
    )
    return table.join(found.assign(label=texts).dropna())


def labelled_axis(field: str, title: str) -> Spec:
    """Return a channel whose axis reaches as far as `with_labels` assumes."""
    return number(field, title, zero=True, nice=False, padding=_PADDING)


def labelled_plot(x: Spec, y: Spec, *parts: Spec) -> Spec:
    """Return `parts` beneath the labels. `x` and `y` come from `labelled_axis`."""
    # A hidden mirror image of the farthest point centres the horizontal axis on zero.
    ends = [{"op": op, "field": x["field"], "as": op} for op in ("min", "max")]
    mirror = mark("point", {"opacity": 0, "tooltip": None}, x=x | {"field": "mirror"})
    farthest = "datum.max > -datum.min ? -datum.max : -datum.min"
    mirror["transform"] = [{"aggregate": ends}, {"calculate": farthest, "as": "mirror"}]
    thin = {"color": GREY, "strokeWidth": 0.6, "tooltip": None}
    line = mark("rule", thin, x=x, y=y, x2={"field": "line_x"}, y2={"field": "line_y"})
    at = {"x": x | {"field": "label_x"}, "y": y | {"field": "label_y"}}
    text = mark("text", {"fontSize": _FONT, "tooltip": None}, text={"field": "label"}, **at)
    line, text = (only("isValid(datum.label)", part) for part in (line, text))
    size = {"width": WIDTH, "height": HEIGHT, "usermeta": {"rigid": True}}
    return layers(mirror, line, *parts, text, **size)


def placed(points: Array, owners: Array, texts: list[str]) -> Array:
    """Return (labels, 4) pixels: each label's centre, then the end of its line; NaN without room.

    Each takes the nearby place that lies in the plot, clear of earlier labels and of the named
    points, and that hides the fewest other points.
    """
    directions = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_REACHES), 1))
    reaches, found = np.repeat(_REACHES, len(_ANGLES)), np.full((len(owners), 4), np.nan)
    dots = np.unique(points // 4 @ [1, 1j]) * 4  # Crowds count once for each small square.
    dots, along = (
        np.column_stack([dots.real, dots.imag]) + 2,
        np.linspace(0.1, 1, 12)[:, None, None],
    )
    taken, halves, lines = points[owners], np.full((len(owners), 2), 3.0), np.empty((0, 2))
    for at, (point, text) in enumerate(zip(points[owners], texts, strict=True)):
        half = np.array([text_width(text) / 2 + 1, _LINE / 2])
        ends = point + directions * reaches[:, None]
        centres = ends + np.clip(3 * directions, -1, 1) * half
        free = ((centres >= half) & (centres <= [WIDTH, HEIGHT] - half)).all(axis=1)
        free &= ~_within(centres, taken, halves + half).any(axis=1)
        if not free.any():
            continue
        ends, centres = ends[free], centres[free]
        paths, labels = point + along * (ends - point), slice(len(owners), None)
        crossed = _within(paths, taken[labels], halves[labels]).any(axis=0).sum(axis=1)
        crossed += _within(centres, lines, half).any(axis=1)
        covered = _within(centres, dots, half + 2).sum(axis=1)
        best = np.argmin(reaches[free] + _COST_OF_COVERING * covered + _COST_OF_CROSSING * crossed)
        found[at] = *centres[best], *ends[best]
        taken, halves = np.vstack([taken, centres[best]]), np.vstack([halves, half])
        lines = np.vstack([lines, paths[:, best]])
    return found


def text_width(text: str) -> float:
    """Return a width in pixels that the text does not exceed in Helvetica or Arial."""
    return _FONT * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "fijlrtI-.,:;/()[]' ":
        return 0.34
    if letter in "mwMW%@" or not letter.isascii():
        return 1.0
    return 0.78 if letter.isupper() or letter == "&" else 0.59


def _within(places: Array, centres: Array, halves: Array) -> Array:
    """Return (..., places, centres): whether each place lies in the box about each centre."""
    across, up = (abs(places[..., None, k] - centres[:, k]) < halves[..., k] for k in (0, 1))
    return across & up


def _frame(points: Array) -> tuple[Array, Array]:
    """Return the corners of axes that hold zero, the first of them centred on it."""
    reach, up = np.abs(points[:, 0]).max() or 1, points[:, 1]
    return np.array([-reach, min(up.min(), 0)]), np.array([reach, max(up.max(), 1e-9)])


def _shortened(name: str) -> str:
    """Cut a long name in the middle, since the names of lipids differ at their ends."""
    half = _LONGEST // 2
    return name if len(name) <= _LONGEST else f"{name[:half]}…{name[1 - half :]}"
