"""Figures of training: training against test scores, epochs, and the learning curve."""

import pandas as pd

from mmray.report.colours import modality_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import FAINT, INK, MUTED
from mmray.report.task import TaskView
from mmray.report.vega import Spec, coloured, layers, mark, names, number, panels
from mmray.report.wording import metric_title

_MOST_SPLITS = 20


@exhibit("performance", "Training against test scores", needs=["scores"])
def train_test(task: TaskView) -> Drawing:
    keys, metrics = ["model", "modality", "split"], [task.headline, task.outcome.metrics[1]]
    scores = task["scores"].query(f"split <= {_MOST_SPLITS}")
    means = scores.groupby(keys, sort=False)[[*metrics, *(f"train_{m}" for m in metrics)]].mean()
    table = pd.concat(
        means.index.to_frame(index=False).assign(
            metric=metric_title(metric), part=part, score=means[prefix + metric].to_numpy()
        )
        for metric in metrics
        for part, prefix in (("training", "train_"), ("test", ""))
    )
    x, y = number("score", "Score"), names("split", "Split")
    spec = layers(
        mark("line", {"color": FAINT, "tooltip": None}, x=x, y=y, detail=names("split")),
        mark("point", x=x, y=y, color=coloured("part", {"training": MUTED, "test": INK})),
    )
    caption = (
        "Each split's score on the samples that trained the model and on those held out. Only the "
        "test score counts. A long line means that the model learned its training samples by "
        "heart, which forests always do."
    )
    if task["scores"]["split"].nunique() > _MOST_SPLITS:
        caption += f" The first {_MOST_SPLITS} splits are drawn."
    spec = panels(spec, "modality", width=210, height={"step": 15})
    table = task.best_first(table.dropna(subset="score"), ["model"])
    return Drawing(table, spec, caption, ["model", "metric"])


@exhibit("performance", "The networks, epoch by epoch", needs=["epochs"])
def epochs(task: TaskView) -> Drawing:
    every = max(task["epochs"]["epoch"].max() // 200, 1)
    columns = ["loss", "accuracy", "val_loss", "val_accuracy"]
    means = (
        task["epochs"].groupby(["model", "modality", "epoch"], sort=False)[columns].mean()[::every]
    )
    table = pd.concat(
        means.index.to_frame(index=False).assign(
            measure=measure.capitalize(), part=part, value=means[prefix + measure].to_numpy()
        )
        for measure in ("loss", "accuracy")
        for part, prefix in (("training", ""), ("validation", "val_"))
    )
    dashes = names("part") | {"scale": {"range": [[3, 3], [1, 0]]}}
    x, y, colour = number("epoch", "Epoch", nice=False), number("value"), modality_colour(task)
    spec = mark("line", {"strokeWidth": 1.5}, x=x, y=y, color=colour, strokeDash=dashes)
    caption = (
        "Means over the splits. The validation samples are a part of the training set that the "
        "network does not learn from. Validation loss that rises while training loss falls is "
        "overfitting; two curves that still fall call for more epochs."
    )
    spec = panels(spec, "measure", 2, ["y"], width=310, height=190)
    return Drawing(task.titled(table.dropna(subset="value")), spec, caption, ["model"])


def score_band(task: TaskView, x: Spec) -> list[Spec]:
    y, colour = number(task.headline, f"Test {task.outcome.title}"), modality_colour(task)
    ends = {"y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}}
    return [
        mark("area", {"opacity": 0.12, "tooltip": None}, x=x, color=colour, **ends),
        mark("line", {"point": True}, x=x, y=y, color=colour),
    ]


def best_conclusion(task: TaskView, table: str) -> str:
    row = task.best_first(task[table], ["modality"]).iloc[0]
    return f"On {row['modality']} data: {row['conclusion']}"


@exhibit("performance", "Would more samples help", needs=["learning_curve"])
def learning_curve(task: TaskView) -> Drawing:
    table = task.titled(task["learning_curve"].drop(columns="conclusion"))
    x = number("rows", "Training samples", nice=False, padding=12)
    caption = (
        f"The test {task.outcome.title}, with its 95% interval, after training on a part of each "
        "training set. A curve that still climbs calls for more samples. "
        f"{best_conclusion(task, 'learning_curve')}"
    )
    return Drawing(table, layers(*score_band(task, x), width=460), caption)
