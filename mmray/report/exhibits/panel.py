"""The score against the number of features, and the panels' members."""

from mmray.report.exhibit import Drawing, exhibit
from mmray.report.exhibits.training import best_conclusion, score_band
from mmray.report.style import INK
from mmray.report.task import TaskView
from mmray.report.vega import layers, mark, number, only


@exhibit("performance", "How few features are enough", needs=["panels"])
def panel_curve(task: TaskView) -> Drawing:
    table = task.titled(task["panels"].drop(columns="conclusion"))
    x = number("features", "Features", type="log", nice=False, padding=12)
    x["axis"] = {
        "values": sorted(table["features"].unique().tolist()),
        "tickCount": 30,
        "labelOverlap": "greedy",
        "labelSeparation": 4,
    }
    ring = {"size": 220, "filled": False, "color": INK, "strokeWidth": 1.2}
    chosen = only(
        "datum.smallest",
        mark("point", ring, x=x, y=number(task.headline, f"Test {task.outcome.title}")),
    )
    rings = [chosen] if table["smallest"].any() else []
    caption = (
        f"The test {task.outcome.title}, with its 95% interval, of panels whose features were "
        "picked anew from each split's training samples. The last point has all features, and a "
        "ring marks the smallest panel that is about as good as the best. "
        + best_conclusion(task, "panels")
    )
    return Drawing(table, layers(*score_band(task, x), *rings, width=460), caption)


@exhibit("performance", "What goes into the panels", needs=["panel_features"])
def panel_features(task: TaskView) -> Drawing:
    table = task["panel_features"].rename(columns={"features": "size"})
    if "panels" in task:
        smallest = task.rows("panels", smallest=True).set_index("modality")["features"]
        table = table.iloc[
            (table["size"] != table["modality"].map(smallest)).argsort(kind="stable")
        ]
    table = task.best_first(table.groupby(["modality", "size"], sort=False).head(60))
    caption = (
        "The share of splits that picked each feature for a panel of this size. Where the shares "
        "are low, many panels do about equally well and no single one is established."
    )
    return Drawing(table, None, caption, ["modality", "size"])
