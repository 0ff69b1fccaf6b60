"""The model that is saved: its figures, its members, its equation and its ROC curve."""

import numpy as np
import pandas as pd

from mmray.report import curves
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.saved import saved_scores
from mmray.report.style import CATEGORIES, INK
from mmray.report.task import TaskView
from mmray.report.vega import coloured, mark, only, roc_axes, square
from mmray.report.wording import decimal, metric_title
from mmray.stats.coefficients import BASELINE

_MOST_CURVES = len(CATEGORIES)
_SUM = "the intercept plus each coefficient times its value, on the scale shown"
_MEANING = {
    "classes": f"The log odds of {{case!r}} are {_SUM}, and the probability is 1 / (1 + exp(−log "
    "odds)). An odds ratio is per doubling under log2, and otherwise per unit.",
    "continuous": f"The prediction is {_SUM}.",
    "survival": f"The risk is {_SUM}. The chance of being free of the event at the horizon is "
    f"{BASELINE} to the power exp(risk). A hazard ratio is per doubling under log2, and otherwise "
    "per unit.",
}


@exhibit("saved", "What to expect of it", needs=["final_model", "final_predictions"])
def saved_model(task: TaskView) -> Drawing:
    row, rows = task["final_model"].iloc[0], []
    for metric in task.outcome.metrics:
        prefix = "ci" if metric == task.headline else metric
        rows.append([metric_title(metric), *row[[metric, f"{prefix}_low", f"{prefix}_high"]]])
    caption = f"{saved_scores(task)} It is the file {row['file']}."
    return Drawing(
        pd.DataFrame(rows, columns=["metric", "mean", "ci_low", "ci_high"]), None, caption
    )


@exhibit("saved", "The panel's members", needs=["panel_members"])
def panel_members(task: TaskView) -> Drawing:
    caption = (
        "The features of the saved panel, with the share of the splits' own panels that had each. "
        "Another cohort may well pick another feature in place of one with a low share."
    )
    if task.study["final"]["features"]:
        return Drawing(
            task["panel_members"].drop(columns="share"), None, "As the study names them."
        )
    return Drawing(task["panel_members"], None, caption)


@exhibit("saved", "The equation", needs=["equation"])
def equation(task: TaskView) -> Drawing:
    cutoff = task["final_model"]["cutoff"].item()
    caption = _MEANING[task.outcome.kind].format(case=task.case)
    caption += f" Above a probability of {cutoff:.4g} the call is {task.case!r}." * pd.notna(cutoff)
    caption += (
        " For an empty cell use the value under “If empty”, and below detection “If zero”. "
        "tables/equation.csv has all the digits."
    )
    if task.study["final"]["panel"]:
        caption += " The intervals do not allow for the choice of the features."
    return Drawing(task["equation"], None, caption)


@exhibit("saved", "The panel and each member alone", needs=["panel_members"], kinds=["classes"])
def panel_roc(task: TaskView) -> Drawing | None:
    from mmray.outcomes.class_metrics import auc  # It loads numba.

    if not task.case:
        return None
    tested = task["final_predictions"]
    arrays = tested["label"] == task.case, tested[f"p_{task.case}"], tested["split"]
    truth, case, splits = (column.to_numpy() for column in arrays)
    area = np.nanmean([auc(case[splits == one], truth[splits == one]) for one in np.unique(splits)])
    found = curves.averaged(curves.roc, truth, case, splits)
    title = f"Panel ({task.outcome.title} {decimal(float(area))})"
    lines = {title: np.array([np.append(0, curves.GRID), np.append(0, found)])}
    members = task.values[task["panel_members"]["feature"]].select_dtypes("number")
    for name, values in members.iloc[:, :_MOST_CURVES].items():
        is_case, known = task.y[values.notna()] == 1, values.dropna().to_numpy()
        if 0 < is_case.sum() < len(known):
            sign = 1 if auc(known, is_case) >= 0.5 else -1
            about = f"{'higher' if sign > 0 else 'lower'}, {decimal(auc(sign * known, is_case))}"
            lines[f"{name} ({about})"] = curves.roc_steps(is_case, sign * known)
    parts = [
        pd.DataFrame({"curve": name, "false_positive_rate": x, "sensitivity": y, "part": "member"})
        for name, (x, y) in lines.items()
    ]
    called = (tested["predicted"] == task.case).to_numpy()
    point = {"false_positive_rate": called[~truth].mean(), "sensitivity": called[truth].mean()}
    parts[:1] = [parts[0].assign(part="panel"), parts[0][:1].assign(**point, part="cut-off")]
    colour = coloured("curve", dict(zip(lines, [INK, *CATEGORIES], strict=False)))
    channels = roc_axes() | {"color": colour | {"legend": {"orient": "right", "columns": 1}}}
    spec = square(
        only("datum.part == 'member'", mark("line", {"strokeWidth": 1.2}, **channels)),
        only("datum.part == 'panel'", mark("line", {"strokeWidth": 3}, **channels)),
        only("datum.part == 'cut-off'", mark("point", {"size": 130, "color": INK}, **roc_axes())),
    )
    caption = (
        "The panel's curve is from test predictions, and the dot marks its cut-off. A member's is "
        f"of its values in all samples, with its direction in {task.case!r} and its "
        f"{task.outcome.title}; those lean high, as the members were picked for standing out."
    )
    if abs(area - task["final_model"][task.headline].item()) > 0.005:
        caption += " These curves pool the batches, which the stated figures compare within."
    return Drawing(pd.concat(parts, ignore_index=True), spec, caption)
