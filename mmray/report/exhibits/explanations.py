"""Figures of the features' contributions to each class and each sample."""

from math import isqrt

import pandas as pd

from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import DIVERGING, FAINT
from mmray.report.swarm import swarm_offsets
from mmray.report.task import SERIES, TaskView
from mmray.report.vega import guide, layers, mark, names, number, panels, tiles

_TOP, _MOST_DOTS, _NAMED_TILES, _MOST_TILES = 12, 24_000, 25, 10_000


def _top(table: pd.DataFrame, size: pd.Series) -> pd.DataFrame:
    """The rows of each series' features with the largest total `size`, largest first."""
    totals = size.groupby([table[key] for key in [*SERIES, "feature"]], observed=True).sum()
    leading = totals.sort_values(ascending=False).groupby(SERIES).head(_TOP)
    return leading.index.to_frame(index=False).merge(table)


def _mapped(task: TaskView) -> list[str]:
    """The models whose explanations are Grad-CAM maps."""
    return list(task["grad_cam"]["model"].unique()) if "grad_cam" in task else []


@exhibit("features", "SHAP values", needs=["attributions", "samples"])
def beeswarm(task: TaskView) -> Drawing | None:
    table = task["attributions"][~task["attributions"]["model"].isin(_mapped(task))]
    if table.empty:
        return None
    table = _top(table, table["attribution"].abs())
    table = (
        table.groupby([*SERIES, "feature", "id"], sort=False)["attribution"].mean().reset_index()
    )
    toward = task.words.higher_in if len(task.outcome.contrasts) == 1 else "the true class"
    caption = (
        "Each dot is a test sample, averaged over the splits that test it. Right of the line, the "
        f"feature moved the prediction toward {toward}. Red is a high value of the feature, blue a "
        "low one, and grey a middling one, a category or a gap. This is what the model "
        "does, which need not be what the disease does."
    )
    if len(table) > _MOST_DOTS:
        ids = table["id"].drop_duplicates().sample(frac=_MOST_DOTS / len(table), random_state=0)
        table = table[table["id"].isin(ids)]
        caption += f" A random {len(ids):,} of the samples are drawn."
    numbers = task.values[task.values.columns.intersection(table["feature"])].select_dtypes(
        "number"
    )
    ranks = (
        (100 * numbers.rank(pct=True)).round().rename_axis(index="id", columns="feature").stack()
    )
    table = table.join(ranks.rename("percentile"), on=["id", "feature"])
    series = [table[key] for key in SERIES]
    table["side"] = swarm_offsets(table["attribution"], [*series, table["feature"]], series)
    hues = [DIVERGING[0], FAINT, DIVERGING[-1]]
    colour = number(
        "percentile", "Feature's percentile", domain=[0, 50, 100], range=hues, interpolate="lab"
    )
    colour["legend"] = {"gradientLength": 140, "gradientThickness": 8, "values": [0, 50, 100]}
    colour["condition"] = {"test": "!isValid(datum.percentile)", "value": FAINT}
    dots = mark(
        "point",
        {"size": 14, "opacity": 0.85, "invalid": None, "tooltip": {"content": "data"}},
        x=number("attribution", "SHAP value"),
        y=names("feature"),
        yOffset=number("side", domain=[-1, 1]),
        color=colour,
    )
    spec = layers(guide(x=0), dots, width=440, height=_TOP * 28)
    return Drawing(task.best_first(table), spec, caption, SERIES)


def _class_means(rows: pd.DataFrame, within: list[str]) -> pd.DataFrame:
    """Mean importances over the splits, as percentages of the largest among `within`."""
    keys = [*SERIES, "part", "class", "feature"]
    table = rows.groupby(keys, sort=False, observed=True)["importance"].mean().reset_index()
    largest = table.groupby(within, observed=True)["importance"].transform("max")
    return table.assign(importance=(100 * table["importance"] / largest).clip(lower=0).round(1))


@exhibit("features", "Importance for each class", needs=["importances"])
def class_profiles(task: TaskView) -> Drawing:
    rows = task["importances"][task["importances"]["class"].isin(task.classes)]
    table = _class_means(rows, [*SERIES, "part"]).dropna(subset="importance")
    table = _top(table, table["importance"])
    table["text"] = table["importance"].map("{:.0f}".format)
    colour = number("importance", domain=[0, 100], interpolate="rgb") | {"legend": None}
    x = names("class") | {"scale": {"domain": task.classes}}
    spec = tiles(x, names("feature"), colour, "text", "datum.importance > 62")
    caption = (
        "How much the model relies on each feature to recognise each class, as a percentage of the "
        "largest. A profile that holds in the test samples as well as in the training samples is "
        "the more credible."
    )
    spec["height"] = {"step": 22}
    return Drawing(task.best_first(table), spec, caption, [*SERIES, "part"])


@exhibit("features", "Grad-CAM maps", needs=["importances", "grad_cam"])
def grad_cam(task: TaskView) -> Drawing | None:
    rows = task["importances"]
    rows = rows[rows["model"].isin(_mapped(task)) & rows["class"].isin(task.classes)]
    rows = rows[rows["part"] == ("test" if (rows["part"] == "test").any() else "train")]
    table = _class_means(rows, SERIES).drop(columns="part")
    table = table[table.groupby("modality")["feature"].transform("nunique") <= _MOST_TILES]
    if table.empty:
        return None
    maps = table.groupby([*SERIES, "class"], observed=True)["feature"]
    side = maps.transform("size").map(lambda count: isqrt(count - 1) + 1)
    table["row"], table["column"] = divmod(maps.cumcount(), side)
    at = {
        axis: {"field": field, "type": "ordinal", "axis": None}
        for axis, field in (("x", "column"), ("y", "row"))
    }
    colour = number("importance", "Attention", domain=[0, 100], interpolate="rgb")
    colour["legend"] = {"gradientLength": 140, "gradientThickness": 8}
    parts = [mark("rect", {"tooltip": {"content": "data"}}, color=colour, **at)]
    if side.max() ** 2 <= _NAMED_TILES:
        ink = {"condition": {"test": "datum.importance > 62", "value": "white"}, "value": "black"}
        style = {"fontSize": 10, "limit": 300 // int(side.max()) - 4}
        parts.append(mark("text", style, text={"field": "feature"}, color=ink, **at))
    caption = (
        "The features fill a square row by row, and a dark tile is where the network looked for "
        "that class, averaged over samples and splits."
    )
    sizes = task["grad_cam"].drop_duplicates("modality")
    for size in sizes[sizes["map_side"] < sizes["square_side"]].itertuples():
        caption += (
            f" For {size.modality} data the map has {size.map_side} × {size.map_side} cells, "
            f"stretched over {size.square_side} × {size.square_side}."
        )
    if (sizes["map_side"] < sizes["square_side"]).any():
        caption += " Such a map is coarser than the features: it cannot tell neighbours apart."
    spec = panels(layers(*parts), "class", 2, width=300, height=300)
    return Drawing(task.best_first(table), spec, caption, SERIES)
