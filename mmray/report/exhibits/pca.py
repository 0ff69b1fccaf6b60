"""Principal components: scores with ellipses, loadings and the blocks' contributions."""

import pandas as pd

from mmray.report.colours import block_colour, class_colour
from mmray.report.describing import label_note
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.task import TaskView
from mmray.report.vega import guide, layers, mark, names, number, only, panels

_MOST_POINTS = 4000
_TOP_LOADINGS = 12


@exhibit("cohort", "Principal components", needs=["pca_ellipses"])
def pca_scores(task: TaskView) -> Drawing:
    scores = task["pca_scores"].dropna(subset="pc2")
    stride = 1 + len(scores) // _MOST_POINTS
    shown = scores[scores.groupby("modality").cumcount() % stride == 0]
    table = pd.concat([shown.assign(part="sample"), task["pca_ellipses"].assign(part="ellipse")])
    shares = task["pca_components"].pivot_table("explained", "modality", "component")
    titles = {name: f"{name} ({row[1]:.0%}, {row[2]:.0%})" for name, row in shares.iterrows()}
    table["panel"] = table["modality"].map(titles)
    place = {"x": number("pc1", "PC 1"), "y": number("pc2", "PC 2"), "color": class_colour(task)}
    dots = mark("point", {"size": 24, "opacity": 0.8}, **place, tooltip=names("id", "Sample"))
    outlines = mark(
        "line", {"strokeWidth": 1.2, "tooltip": None}, **place, order={"field": "vertex"}
    )
    plot = layers(only("datum.part == 'ellipse'", outlines), only("datum.part == 'sample'", dots))
    side = 180 if len(titles) > 2 else 300
    return Drawing(
        table[["panel", "part", "id", "label", "vertex", "pc1", "pc2"]],
        panels(plot, "panel", free=["x", "y"], width=side, height=side),
        "Each sample on the two directions of most variance, whose shares are in brackets. The "
        "outcome plays no part in finding them, and several blocks get equal weight (SUM-PCA). An "
        f"ellipse is Hotelling's 95% region for a sample of its {task.words.group}."
        + label_note(task)
        + (f" One sample in {stride} is drawn." if stride > 1 else ""),
    )


@exhibit("chemometrics", "What the components are made of", needs=["pca_loadings", "anova"])
def pca_loadings(task: TaskView) -> Drawing:
    keys = ["modality", "feature", "block"]
    table = task["pca_loadings"].melt(keys, ["pc1", "pc2"], "component", "loading").dropna()
    table = table.sort_values("loading", key=abs, ascending=False, kind="stable")
    table = table.groupby(["modality", "component"]).head(_TOP_LOADINGS)
    table = table.sort_values(["component", "loading"], ascending=[True, False])
    table["component"] = table["component"].map({"pc1": "PC 1", "pc2": "PC 2"})
    x, colour = number("loading", "Loading", zero=True), block_colour(task)
    plot = layers(mark("bar", x=x, y=names("feature"), color=colour), guide(x=0))
    return Drawing(
        task.best_first(table),
        panels(plot, "component", columns=2, free=["y"], width=170),
        f"The {_TOP_LOADINGS} features that weigh most in each of the first two components. "
        "Features with the same sign rise together along it.",
        choose=["modality"],
    )


@exhibit("chemometrics", "What each block contributes", needs=["pca_components", "anova"])
def block_contributions(task: TaskView) -> Drawing:
    table = task["pca_components"]
    table = table[table.groupby("modality")["block"].transform("nunique") > 1]
    table = table.assign(
        share=table["explained"] * table["contribution"],
        component="PC " + table["component"].astype(str),
    )
    x = number("share", "Share of all variance", zero=True) | {"axis": {"format": ".0%"}}
    return Drawing(
        table,
        mark("bar", x=x, y=names("component"), color=block_colour(task)),
        "The variance along each SUM-PCA component, divided among the blocks by their squared "
        "loadings. A component of one colour describes that block alone.",
        choose=["modality"],
    )
