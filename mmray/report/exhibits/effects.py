"""Which metabolites differ and by how much: the list, the volcano plot and the forest plot."""

import numpy as np
import pandas as pd

from mmray.report.differing import (
    ADJUSTED,
    UNADJUSTED,
    differing,
    effect_title,
    effects,
    ratio_columns,
    size_columns,
)
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.labels import labelled_axis, labelled_plot, with_labels
from mmray.report.style import DIVERGING, GREY, INK, MUTED
from mmray.report.task import TaskView
from mmray.report.vega import Spec, banded, coloured, guide, layers, mark, number, tips
from mmray.report.wording import joined
from mmray.stats.significance import LEVEL

_LISTED, _IN_FOREST, _LABELS = 5_000, 20, 12
_MOST_POINTS, _MOST_POINTS_IN_ALL = 6_000, 18_000
_UNCLEAR = "no finding"
_RATIOS = [0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10]


def _adjustment(task: TaskView) -> str:
    if task.no_claim:
        return " Nothing may be claimed from these data: see the warnings."
    return f" Adjusted effects allow for {joined(task.covariates, 12)}." * bool(task.covariates)


def _pairs(task: TaskView) -> tuple[pd.DataFrame, list[str]]:
    """Return the estimates, with `passes` for a finding and the clearest contrast first, and the
    choice of the contrast if there are several."""
    table = task.once(effects).dropna(subset=["estimate", "p_value"])
    passes = table["q_value"] <= LEVEL
    table = table.assign(passes=table["differs"].where(table["final"], passes))
    found = table.groupby("contrast")["differs"].transform("sum")
    table = table.iloc[np.lexsort([table["p_value"], ~table["final"], table["contrast"], -found])]
    return table, ["contrast"] * (table["contrast"].nunique() > 1)


def _sides(task: TaskView) -> str:
    if task.outcome.kind == "survival":
        return "Right of the dashed line, more of the metabolite goes with a higher risk."
    if task.outcome.kind == "continuous":
        return f"Right of the dashed line, the metabolite rises with {task.outcome.contrasts[0]}."
    where = task.words.higher_in if task.case else "the class that is named first"
    return f"Right of the dashed line, the metabolite is higher in {where}."


@exhibit("effects", "The findings, metabolite by metabolite", needs=["effects"])
def feature_table(task: TaskView) -> Drawing:
    found, every = task.once(differing), task.once(effects)
    table = found[:_LISTED].reset_index()
    columns = ["feature", *(name for name in ("block", "contrast") if table[name].nunique() > 1)]
    sizes, ratios = size_columns(task), ratio_columns(table)
    columns += ["verdict", "relied_on", *sizes]
    caption = (
        "The list that the first screen rests on. A finding has q ≤ 0.05: of such metabolites, "
        "at most one in twenty is expected to be false. The models rely on a metabolite that most "
        f"fits rank among their first {task.top_features}; of many correlated findings they need "
        "only a few."
    )
    if "estimate" in sizes:
        caption += f" The estimate is the {effect_title(task, 'sentence')}."
    if task.covariates:
        plain = every[~every["final"]].rename(columns={sizes[0]: UNADJUSTED})
        table = table.merge(plain[["feature", "contrast", UNADJUSTED]], how="left")
        columns.append(UNADJUSTED)
        caption += f" All but the column Unadjusted allow for {joined(task.covariates, 12)}."
    if "contrast" in columns:
        caption += " The test is of all classes, and the estimate that of the clearest pair."
    if ratios:
        caption += f" The {ratios[0].replace('_', ' ')} is per standard deviation."
    if "estimate_per_sd" in table:
        caption += f" Estimate per SD is for one standard deviation of {task.words.subject}."
    if task.outcome.kind == "survival":
        caption += " A small Proportional p says that the hazard ratio changes over time."
    if len(found) > _LISTED:
        caption += f" These are the first {_LISTED:,}; the effects table has all."
    columns += [*ratios[:1], "estimate_per_sd", "p_value", "q_value", "proportional_p_value"]
    return Drawing(table.filter(dict.fromkeys(columns)).dropna(axis=1, how="all"), None, caption)


@exhibit("effects", "Volcano plot", needs=["effects"])
def volcano(task: TaskView) -> Drawing | None:
    table, choose = _pairs(task)
    if table.empty:
        return None
    table["evidence"] = -np.log10(table["p_value"].clip(lower=1e-300))
    way = np.where(table["estimate"] > 0, "higher", "lower")
    table["verdict"] = np.where(table["passes"], way, _UNCLEAR)
    plots = [rows for _, rows in table.groupby(["contrast", "adjustment"], sort=False)]
    most = min(_MOST_POINTS, _MOST_POINTS_IN_ALL // len(plots))
    columns = ["contrast", "adjustment", "feature", "estimate", "p_value", "q_value", "evidence"]
    drawn = (
        with_labels(rows[[*columns, "verdict"]], "estimate", "evidence", named[:_LABELS])
        for rows in (_thinned(rows, most) for rows in plots)
        for named in [rows.index[rows["passes"]]]
    )
    x, y = labelled_axis("estimate", effect_title(task)), labelled_axis("evidence", "−log10 p")
    colours = {"higher": DIVERGING[-1], "lower": DIVERGING[0], _UNCLEAR: MUTED}
    dots = mark(
        "point",
        {"size": 26, "opacity": 0.8},
        x=x,
        y=y,
        color=coloured("verdict", colours),
        tooltip=tips("feature", "estimate", "p_value", "q_value"),
    )
    caption = (
        "Each dot is a metabolite: its effect against the evidence for it. Coloured ones pass a "
        f"false discovery rate of 5%, and the clearest are named. {_sides(task)}"
        + _adjustment(task)
    )
    if max(map(len, plots)) > most:
        caption += f" The {most // 2:,} clearest are drawn, and as many of the rest."
    if unseen := task.once(differing).query("differs")["estimate"].isna().sum():
        caption += f" Of the findings, {unseen:,} rest on detection alone and cannot be drawn."
    choose += ["adjustment"] * bool(task.covariates)
    return Drawing(pd.concat(drawn), labelled_plot(x, y, guide(x=0), dots), caption, choose)


def _thinned(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return the first half of `most` rows, and as many evenly spaced among the others."""
    if len(rows) <= most:
        return rows
    others = np.linspace(most // 2, len(rows) - 1, most // 2).astype(int)
    return rows.iloc[np.concatenate([np.arange(most // 2), others])]


@exhibit("effects", "Forest plot of the effects", needs=["effects"])
def forest_plot(task: TaskView) -> Drawing:
    table, choose = _pairs(task)
    leading = table[table["final"]].groupby("contrast", sort=False).head(_IN_FOREST)
    leading = leading.iloc[np.lexsort([-leading["estimate"], leading["contrast"].factorize()[0]])]
    table = leading[["contrast", "feature"]].merge(table)
    table["verdict"] = np.where(table["passes"], "q ≤ 0.05", _UNCLEAR)
    columns = ["contrast", "feature", "adjustment", "estimate", "ci_low", "ci_high"]
    caption = (
        f"Up to {_IN_FOREST} metabolites with the clearest effects, with 95% intervals. A hollow "
        f"dot does not pass a false discovery rate of 5%. {_sides(task)}{_adjustment(task)} "
        "They were picked for standing out, so expect smaller effects in a new cohort."
    )
    table = table[[*columns, *ratio_columns(table), "p_value", "q_value", "verdict"]]
    return Drawing(table, _forest(task), caption, choose)


def _forest(task: TaskView) -> Spec:
    x, limits, nothing = number("estimate", effect_title(task)), size_columns(task)[1:], 0
    if task.outcome.kind == "survival":
        x = number("hazard_ratio", "Hazard ratio per SD", type="log", nice=False, padding=10)
        x["axis"] = {"values": _RATIOS, "tickCount": 50, "format": "~g", "labelOverlap": True}
        nothing = 1
    at, size = banded("feature", "adjustment", 1 + bool(task.covariates))
    at["color"] = {"value": INK}
    if task.covariates:
        at["color"] = coloured("adjustment", {ADJUSTED: INK, UNADJUSTED: GREY})
    ends = {"x": x | {"field": limits[0]}, "x2": {"field": limits[1]}}
    dot = {"size": 42, "strokeWidth": 1.3, "filled": False}
    inside = {"condition": {"test": "datum.verdict == 'q ≤ 0.05'", "value": 1}, "value": 0}
    tooltip = tips("feature", "adjustment", x["field"], *limits, "q_value")
    return layers(
        guide(x=nothing),
        mark("rule", {"strokeWidth": 1.4, "tooltip": None}, **ends, **at),
        mark("point", dot | {"fill": "white", "tooltip": None}, x=x, **at),
        mark("circle", {"size": 42}, x=x, opacity=inside, tooltip=tooltip, **at),
        **size,
    )
