"""How the leading metabolites and the samples group: a clustered heat map, and correlations."""

from itertools import cycle

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report.amounts import amounts
from mmray.report.colours import class_colour
from mmray.report.differing import differing
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import CATEGORIES, DIVERGING, GREY, OTHER_MODALITIES
from mmray.report.task import TaskView
from mmray.report.thinning import some_samples
from mmray.report.vega import Spec, coloured, layers, mark, names, number, only, tips
from mmray.stats.arrays import known_variance, standardised

_ROWS, _FEWEST_ROWS, _CORRELATED, _MOST_BARS, _MOST_LEVELS = 30, 3, 20, 6, 6
_ROW_HEIGHT, _TREE_ROWS, _TREE_SHARE, _LEGEND_HEIGHT = 13, 3.5, 0.1, 17
_SAMPLES = 500
_SEGMENT = ["column", "row", "column_to", "row_to"]


@exhibit("effects", "Clustered heat map", needs=["effects", "samples"])
def clustered_heatmap(task: TaskView) -> Drawing | None:
    values, found = task.once(amounts).values, task.once(differing)
    rows, note = some_samples(task, _SAMPLES)
    variances = pd.Series(known_variance(values.to_numpy()), values.columns)
    usable = (task.once(amounts).detected.mean(axis=0) >= 0.5) & (variances > 0)
    lots = {
        "the findings": found.index[found["differs"]][:_ROWS],
        "the most variable": variances[usable].nlargest(_ROWS).index,
    }
    bars = _bars(task, rows)
    maps = [
        _map(values[features].iloc[rows], bars, task["samples"]["id"].to_numpy()[rows]).assign(
            metabolites=lot
        )
        for lot, features in lots.items()
        if len(features) >= _FEWEST_ROWS
    ]
    if not maps:
        return None
    columns = ["metabolites", "part", "id", "feature", "level", "value", *_SEGMENT]
    caption = (
        f"Up to {_ROWS} metabolites (rows) in each sample (columns), in standard deviations of "
        "their logarithms, without adjustment; a gap is white. Both are clustered by Ward's "
        "method. The findings were picked for going with the outcome, so their clusters do too. "
        "The most variable, among those detected in half the samples, were picked without it: "
        "clusters that follow the batch or a covariate there are a reason for care."
    )
    table = pd.concat(maps, ignore_index=True).reindex(columns=columns)
    return Drawing(table, _map_spec(task, bars), caption + note, ["metabolites"])


def _bars(task: TaskView, rows: Array) -> list[pd.Series]:
    """Return the outcome, the batch and the covariates of these samples, as text or numbers."""
    samples, kind = task["samples"], task.outcome.kind
    outcome = samples["value" if kind == "continuous" else "label"]
    bars = {"class" if kind == "classes" else task.outcome.contrasts[0]: outcome}
    if "batch" in samples and samples["batch"].nunique() > 1:
        bars["batch"] = samples["batch"].astype("str")
    for name in task.covariates:
        own = task.rows("covariates", covariate=name)
        column = own["number"] if own["number"].notna().any() else own["level"]
        if column.dtype.kind == "f" and column.nunique() <= 2:
            column = column.map("{:g}".format, na_action="ignore")
        bars.setdefault(name, column)
    return [bar.iloc[rows].rename(name) for name, bar in bars.items()][:_MOST_BARS]


def _map(values: pd.DataFrame, bars: list[pd.Series], ids: Array) -> pd.DataFrame:
    """Return the tiles, the bars and the trees' lines, placed in units of a column and a row."""
    Z = standardised(values.to_numpy())
    (column, above), (row, beside) = _tree(Z), _tree(Z.T)
    tiles = {
        "id": np.tile(ids, len(row)),
        "feature": np.repeat(values.columns, len(ids)),
        "value": np.where(values.isna(), np.nan, Z).T.ravel().round(2),
        "column": np.tile(column, len(row)),
        "row": np.repeat(row + 0.0, len(ids)),
    }
    parts = [pd.DataFrame(tiles).assign(part="metabolite").sort_values(["row", "column"])]
    for at, bar in enumerate(bars):
        cells = {"id": ids, "value" if bar.dtype.kind == "f" else "level": bar.to_numpy()}
        place = {"column": column, "row": _bar_row(at, len(bars))}
        parts.append(pd.DataFrame(cells | place).assign(part="bar", feature=bar.name))
    above[:, 1::2] = _bar_row(0, len(bars)) - 0.2 - _TREE_ROWS * above[:, 1::2]
    beside[:, 1::2] = -len(ids) * (0.005 + _TREE_SHARE * beside[:, 1::2])
    lines = pd.DataFrame(np.vstack([above, beside[:, [1, 0, 3, 2]]]).round(2), columns=_SEGMENT)
    return pd.concat([*parts, lines.assign(part="tree")])


def _bar_row(at: int, count: int) -> float:
    return at - count - 0.5


def _tree(X: Array) -> tuple[Array, Array]:
    """Return each row's place under Ward's clustering, and the tree's lines: (lines, 4), with the
    place and the height, up to 1, of one end and then of the other."""
    from scipy.cluster.hierarchy import leaves_list, ward

    merges = ward(X)
    places = leaves_list(merges).argsort()
    nodes, lines = [(place + 0.5, 0.0) for place in places], []
    for first, second, distance, _ in merges:
        a, b, top = nodes[int(first)], nodes[int(second)], distance / (merges[-1, 2] or 1)
        lines += [(*a, a[0], top), (a[0], top, b[0], top), (*b, b[0], top)]
        nodes.append(((a[0] + b[0]) / 2, top))
    return places, np.array(lines)


def _map_spec(task: TaskView, bars: list[pd.Series]) -> Spec:
    x = number("column", domain=[0, len(bars[0])], nice=False) | {"axis": None}
    at = {"x": x, "y": {"field": "top", "type": "quantitative", "scale": None, "axis": None}}
    ends = {"x2": {"field": "right"}, "y2": {"field": "bottom"}}
    top = _ROW_HEIGHT * (_bar_row(0, len(bars)) - _TREE_ROWS - 1)

    def tiles(condition: str, colour: Spec, title: str, place: int, shown: str) -> Spec:
        legend: Spec = {"orient": "none", "direction": "horizontal", "titleOrient": "left"}
        legend |= {"legendX": 0, "legendY": top - _LEGEND_HEIGHT * (len(bars) + 1.6 - place)}
        legend |= {"type": "symbol", "tickCount": 5, "format": ".4~r"} if shown == "value" else {}
        legend |= {"columns": 0, "titleLimit": 110, "labelLimit": 110, "titlePadding": 8}
        listed = len(colour["scale"].get("domain", ())) <= _MOST_LEVELS
        colour = colour | {"title": title, "legend": legend if listed or not place else None}
        tile = mark("rect", {"x2Offset": 0.4}, color=colour, **at, **ends)
        tile["encoding"]["tooltip"] = tips("id", "feature", shown)
        return only(f"{condition} && isValid(datum.{shown})", tile)

    scale = number("value", domain=[-3, -1.5, 0, 1.5, 3], range=DIVERGING, clamp=True)
    parts = [tiles("datum.part == 'metabolite'", scale, "SD", len(bars), "value")]
    for place, (bar, colour) in enumerate(zip(bars, _bar_colours(task, bars), strict=True)):
        condition = f"datum.part == 'bar' && datum.row == {_bar_row(place, len(bars))}"
        parts.append(tiles(condition, colour, str(bar.name), place, colour["field"]))
    style = {"align": "left", "baseline": "top", "dx": 5, "dy": 1, "fontSize": 11, "tooltip": None}
    label = mark("text", style, x={"value": "width"}, y=at["y"], text={"field": "name"})
    label["transform"] = [{"calculate": "truncate(datum.feature, 32, 'center')", "as": "name"}]
    tree = mark("rule", {"color": GREY, "strokeWidth": 0.8, "tooltip": None}, **at, **ends)
    places = {
        "right": "isValid(datum.column_to) ? datum.column_to : datum.column + 1",
        "top": f"{_ROW_HEIGHT} * datum.row",
        "bottom": f"{_ROW_HEIGHT} * (isValid(datum.row_to) ? datum.row_to : datum.row + 1)",
    }
    return layers(
        *parts,
        only("datum.part != 'tree' && datum.column == 0", label),
        only("datum.part == 'tree'", tree),
        transform=[{"calculate": formula, "as": name} for name, formula in places.items()],
        resolve={"scale": {"color": "independent"}},
        width=440,
        height=1,  # The rows reach as far as they need.
    )


def _bar_colours(task: TaskView, bars: list[pd.Series]) -> list[Spec]:
    hues = cycle([*CATEGORIES[2:], *OTHER_MODALITIES])
    ramps = cycle(["purples", "greys", "browns"])

    def colour(bar: pd.Series) -> Spec:
        if bar.dtype.kind == "f":
            return number("value", scheme=next(ramps))
        if bar is bars[0]:
            return class_colour(task, "level")
        return coloured("level", dict(zip(sorted(bar.dropna().unique()), hues, strict=False)))

    return [colour(bar) for bar in bars]


@exhibit("effects", "Correlations among the leading metabolites", needs=["effects", "samples"])
def feature_correlations(task: TaskView) -> Drawing | None:
    leading = task.once(differing).dropna(subset="p_value").index[:_CORRELATED]
    if len(leading) < 2:
        return None
    values = task.once(amounts).values[leading]
    lots = {"all samples": values}
    caption = (
        f"Spearman's correlation among the {len(leading)} metabolites with the clearest effects, "
        "with like ones together. A red block is one story rather than several findings."
    )
    if task.outcome.kind == "classes":
        lots["within classes"] = values - values.groupby(task.y).transform("median")
        caption += " Two findings correlate just by both differing; within classes that is removed."
    order = leading[_tree(standardised(values.rank().to_numpy()).T)[0].argsort()]
    table = pd.concat(
        rows[order].corr("spearman").stack().rename_axis(["feature", "other"]).rename("correlation")
        .reset_index().assign(samples=lot)
        for lot, rows in lots.items()
    )  # fmt: skip
    colour = number("correlation", "Correlation", domain=[-1, -0.5, 0, 0.5, 1], range=DIVERGING)
    colour["legend"] = {"gradientLength": 140, "gradientThickness": 8, "values": [-1, 0, 1]}
    short = {"labelExpr": "truncate('' + datum.label, 28, 'center')", "labelFontSize": 11}
    x = names("other") | {"axis": short | {"labelAngle": -90, "labelPadding": 4}}
    style = {"stroke": "white", "strokeWidth": 1, "tooltip": {"content": "data"}}
    spec = mark("rect", style, x=x, y=names("feature") | {"axis": short}, color=colour)
    spec |= {"width": {"step": 16}, "height": {"step": 16}}
    return Drawing(table, spec, caption, ["samples"] * (len(lots) > 1))
