"""The test predictions of a continuous outcome."""

import pandas as pd

from mmray.report.colours import modality_colour
from mmray.report.describing import untested_note
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.task import TaskView
from mmray.report.vega import Spec, guide, layers, mark, number, square

_A_DOT = "A dot is a sample, predicted by fits that never saw it: the mean over the splits."


def _by_sample(task: TaskView) -> pd.DataFrame:
    rows = task.rows("predictions", model=task.best["model"])
    means = rows.groupby(["model", "modality", "id"], sort=False)[["value", "predicted"]].mean()
    table = means.reset_index().rename(columns={"value": "observed"})
    return task.best_first(table.assign(residual=table["observed"] - table["predicted"]))


def _dots(task: TaskView, x: Spec, y: Spec) -> Spec:
    crowded = len(task.y) > 500
    style = {"size": 14 if crowded else 34, "opacity": 0.6, "tooltip": {"content": "data"}}
    return mark("point", style, x=x, y=y, color=modality_colour(task) | {"legend": None})


@exhibit("performance", "Observed against predicted", ["predictions"], ["continuous"])
def observed_predicted(task: TaskView) -> Drawing:
    table, name = _by_sample(task), task.words.subject
    low, high = (float(end) for end in table[["observed", "predicted"]].stack().agg(["min", "max"]))
    x, y = (
        number(part, f"{part.capitalize()} {name}", domain=[low, high], nice=False, padding=8)
        for part in ("predicted", "observed")
    )
    spec = square(_dots(task, x, y), side=320, low=low, high=high)
    caption = (
        f"{_A_DOT} On the diagonal the prediction is exact. A weak model predicts values near the "
        "mean for everyone, and its dots form an upright band."
    )
    return Drawing(table, spec, caption + untested_note(task), ["modality"])


@exhibit("performance", "Residuals", ["predictions"], ["continuous"])
def residuals(task: TaskView) -> Drawing:
    x = number("predicted", f"Predicted {task.words.subject}")
    y = number("residual", "Observed less predicted")
    caption = (
        f"{_A_DOT} The dots should form an even band about the dashed line. A bend means that "
        "some range is predicted too high or too low. A funnel means that the errors grow with the "
        "value: consider predicting its logarithm."
    )
    spec = layers(guide(y=0), _dots(task, x, y), width=420)
    return Drawing(_by_sample(task), spec, caption + untested_note(task), ["modality"])
