"""SIMCA's distances, confusion counts, and the molecules behind the classes."""

import numpy as np
import pandas as pd

from mmray.report.colours import block_colour, class_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import GREY
from mmray.report.task import TaskView
from mmray.report.vega import guide, layers, mark, names, number, only, panels

_TOP = 20
_MOST_MOLECULES = 1000


@exhibit("chemometrics", "SIMCA's distances", needs=["simca_distances"])
def simca_distances(task: TaskView) -> Drawing:
    fit, models = ["split", "seed"], ["modality", "model", "class"]
    limits = task["simca_limits"].drop_duplicates(models)
    rows = task["simca_distances"].merge(limits[models + fit])
    rows = rows.merge(task["samples"][["id", "label"]], on="id")
    # The limit is the line Nh h / h0 + Nq q / q0 = critical, which the axes bend.
    line = limits.merge(pd.DataFrame({"along": np.linspace(0, 1, 41)}), how="cross")
    line["score_distance"] = line["critical"] * line["along"] / line["score_freedom"].clip(lower=1)
    line["residual_distance"] = line["critical"] / line["residual_freedom"]
    line["residual_distance"] *= 1 - line["along"] * (line["score_freedom"] > 0)
    table = pd.concat([rows.assign(part="sample"), line.assign(part="limit")])
    table["panel"] = "Model of " + table["class"]
    table[["h", "q"]] = np.log1p(table[["score_distance", "residual_distance"]])
    place = {
        "x": number("h", "Score distance, log(1 + h / h0)", zero=True),
        "y": number("q", "Residual distance, log(1 + q / q0)", zero=True),
    }
    dots = mark("point", {"size": 36}, **place, color=class_colour(task), tooltip=names("id"))
    limit = mark("line", {"color": GREY, "strokeDash": [4, 3], "tooltip": None}, **place)
    plot = layers(only("datum.part == 'limit'", limit), only("datum.part == 'sample'", dots))
    return Drawing(
        task.best_first(table[["modality", "model", "panel", "part", "id", "label", "h", "q"]]),
        panels(plot, "panel", columns=2, width=290, height=240),
        "The first split's test samples against each class's model, which accepts those inside "
        "the dashed limit. A sample can be inside several limits, or none.",
        choose=["modality", "model"],
    )


@exhibit("chemometrics", "Verdicts by class", needs=["class_counts"])
def class_counts(task: TaskView) -> Drawing:
    counts = task.titled(task["class_counts"])
    table = counts[["modality", "model", "class", "tp", "fn", "fp", "tn", "none", "several"]].round(
        1
    )
    for rate in ("sensitivity", "specificity", "accuracy"):
        ends = counts[[rate, f"{rate}_low", f"{rate}_high"]].to_numpy()
        table[rate] = [f"{mean:.2f} ({low:.2f}–{high:.2f})" for mean, low, high in ends]
    return Drawing(
        table,
        None,
        "Test samples per split, each class against the rest, with 95% intervals. None and several "
        "count a class's samples that no class accepted, or more than one.",
        choose=["modality"],
    )


@exhibit("chemometrics", "VIP beside ANOVA", needs=["molecules"])
def vip_and_anova(task: TaskView) -> Drawing:
    table = _by_vip(task, _MOST_MOLECULES)
    table = table.assign(evidence=-np.log10(table["p_value"].clip(lower=1e-300)))
    dots = mark(
        "point",
        {"size": 36, "opacity": 0.8, "tooltip": {"content": "data"}},
        x=number("vip", "VIP", zero=True),
        y=number("evidence", "ANOVA, −log10 p", zero=True),
        color=block_colour(task),
    )
    return Drawing(
        table,
        layers(dots, guide(x=1)),
        "Molecules at the top right matter to PLS-DA and also differ between the classes by "
        "themselves, given the other ANOVA terms. In a fusion the blocks weigh the same, which "
        f"raises the VIPs of a small one. At most {_MOST_MOLECULES:,} molecules are drawn, by VIP.",
        choose=["modality", "model"],
    )


@exhibit("chemometrics", "The molecules with the highest VIP", needs=["molecules"])
def molecules(task: TaskView) -> Drawing:
    return Drawing(
        _by_vip(task, _TOP),
        None,
        f"A positive loading on PLS-DA's first component leans towards {task.classes[-1]}. The "
        "p-value is the class's in the ANOVA of all samples, and q its false discovery rate.",
        choose=["modality", "model"],
    )


@exhibit("chemometrics", "Correlation with covariates", needs=["correlations"])
def covariate_correlations(task: TaskView) -> Drawing:
    table = task["correlations"].dropna().sort_values("p_value", kind="stable")
    table = table.groupby("term").head(_TOP).rename(columns={"term": "covariate"})
    bars = mark(
        "bar",
        {"tooltip": {"content": "data"}},
        x=number("correlation", "Pearson's correlation", domain=[-1, 1]),
        y=names("feature"),
        color=block_colour(task),
        opacity={"condition": {"test": "datum.q_value <= 0.05", "value": 1}, "value": 0.3},
    )
    return Drawing(
        table.sort_values("correlation", ascending=False),
        layers(bars, guide(x=0)),
        f"The {_TOP} molecules that follow the covariate most closely. Pale bars do not pass a "
        "false discovery rate of 5%.",
        choose=["covariate"],
    )


def _by_vip(task: TaskView, count: int) -> pd.DataFrame:
    table = task["molecules"].sort_values("vip", ascending=False, kind="stable")
    return task.best_first(table.groupby(["modality", "model"]).head(count))
