"""The figures of a validation. They show every sample whose outcome is known."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.final.validation import Validation
from mmray.outcomes.curves import kaplan_meier
from mmray.report import curves
from mmray.report.export import Figure
from mmray.report.style import ACCENT, CASE, CONTROL, WARM
from mmray.report.vega import coloured, layers, mark, number, only, roc_axes, share, square


def figures(validation: Validation) -> Iterator[Figure]:
    tested, model = validation.tested, validation.model
    if model.outcome.kind == "continuous":
        yield _observed(tested, model.outcome.words.subject)
    elif model.outcome.kind == "survival":
        yield _survival(tested)
    elif len(model.classes) == 2 and tested["label"].nunique() == 2:
        yield from _of_two_classes(tested, model.classes[1])


def _of_two_classes(tested: pd.DataFrame, case: str) -> Iterator[Figure]:
    is_case, p = (tested["label"] == case).to_numpy(), tested[f"p_{case}"].to_numpy()
    called = (tested["predicted"] == case).to_numpy()
    rates = np.append(
        curves.roc_steps(is_case, p), [[called[~is_case].mean()], [called[is_case].mean()]], 1
    )
    table = pd.DataFrame(rates.T, columns=["false_positive_rate", "sensitivity"])
    table = table.assign(step=table.index, cutoff=table.index == len(table) - 1)
    line = only(
        "!datum.cutoff", mark("line", {"color": ACCENT}, **roc_axes(), order={"field": "step"})
    )
    dot = only("datum.cutoff", mark("point", {"color": WARM, "size": 90}, **roc_axes()))
    caption = "The dot marks the saved cut-off."
    yield Figure("ROC curve", caption, table, square(line, dot), "roc")

    bins = int(np.clip(len(p) // 20, 3, 10))
    table = pd.DataFrame(
        np.transpose(curves.calibration(is_case, p, bins)[:2]), columns=["p", "share"]
    )
    x, y = share("p", "Predicted probability"), share("share", "Share that are cases")
    line = mark("line", {"point": {"color": ACCENT}, "color": ACCENT}, x=x, y=y)
    caption = (
        "Samples in groups of about equal size. The curve leaves the diagonal if cases are more or "
        "less common here than in training."
    )
    yield Figure("Calibration", caption, table, square(line), "calibration")


def _observed(tested: pd.DataFrame, name: str) -> Figure:
    table = tested[["value", "predicted"]]
    low, high = float(table.min().min()), float(table.max().max())
    x, y = number("predicted", f"Predicted {name}"), number("value", f"Observed {name}")
    dots = mark("point", {"color": ACCENT, "opacity": 0.6}, x=x, y=y)
    spec = square(dots, low=low, high=high)
    return Figure(
        "Observed against predicted", "On the diagonal they agree.", table, spec, "observed"
    )


def _survival(tested: pd.DataFrame) -> Figure:
    colours, parts = {"below the median": CONTROL, "above the median": CASE}, []
    for high, own in tested.groupby(tested["risk"] > tested["risk"].median()):
        times, free = kaplan_meier(own["time"].to_numpy(), own["event"].to_numpy())
        risk = list(colours)[bool(high)]
        parts.append(pd.DataFrame({"time": np.append(0, times), "free": free, "risk": risk}))
    x, y = number("time", "Time"), share("free", "Share free of the event")
    colour = coloured("risk", colours, "Predicted risk")
    spec = layers(mark("line", {"interpolate": "step-after"}, x=x, y=y, color=colour), width=400)
    return Figure(
        "Survival by predicted risk", "Kaplan-Meier curves.", pd.concat(parts), spec, "survival"
    )
