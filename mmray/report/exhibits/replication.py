"""Whether the model and the effects hold in other cohorts."""

from itertools import cycle

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mmray.report.exhibit import Drawing, exhibit
from mmray.report.replicates import replicates
from mmray.report.style import CATEGORIES, INK
from mmray.report.task import TaskView
from mmray.report.vega import banded, coloured, guide, intervals, layers, names, number, tiles
from mmray.report.wording import decimal, metric_title
from mmray.stats.significance import LEVEL

_SHOWN, _CHOICES, _LISTED = 15, 200, 2_000
_POOLED = "pooled (random effects)"


@exhibit("replication", "Trained on one cohort, tested on another", needs=["transfer"])
def transfer_matrix(task: TaskView) -> Drawing | None:
    columns = ["trained_on", "tested_on", "features", "samples", "score", "ci_low", "ci_high"]
    table = task.once(replicates).transfer[columns].dropna(subset="score")
    if table.empty:
        return None
    table["text"] = [
        f"{decimal(row.score)} ({decimal(row.ci_low)} to {decimal(row.ci_high)})"
        for row in table.itertuples()
    ]
    low = task.outcome.chance
    colour = number("score", metric_title(task.headline), domain=[low, 1], clamp=True)
    order = {"sort": task.once(replicates).cohorts}
    x, y = names("tested_on", "Tested on") | order, names("trained_on", "Trained on") | order
    spec = tiles(x, y, colour, "text", f"datum.score > {low + 0.6 * (1 - low)}")
    model = task.title(task["transfer"]["model"].iloc[0])
    caption = (
        f"The {task.outcome.title} of the model ({model}), with its 95% "
        "interval, on the metabolites that each pair of cohorts shares. The diagonal is each "
        "cohort's own score over its splits, on those that it shares with any other. Each cohort "
        "was scaled by itself, without its outcomes."
    )
    return Drawing(table, spec | {"width": {"step": 140}, "height": {"step": 38}}, caption)


def _by_cohort(task: TaskView, most: int) -> pd.DataFrame:
    """Return the leading features' effects, with a row per cohort and one for the pooled effect."""
    cohorts, _, table = task.once(replicates)
    if table.empty:
        return table
    table = table.groupby("contrast").head(most)
    lead, parts = table[["contrast", "feature", "replicated"]], []
    for cohort in cohorts:
        effect, half = table[f"effect_{cohort}"], table[f"standard_error_{cohort}"]
        half = half * ndtri(1 - LEVEL / 2)
        limits = {"ci_low": effect - half, "ci_high": effect + half}
        parts.append(lead.assign(cohort=cohort, effect=effect, **limits))
    limits = table[["ci_low", "ci_high"]]
    parts.append(lead.assign(cohort=_POOLED, effect=table["estimate"], **limits))
    return pd.concat(parts).sort_index(kind="stable").dropna(subset="effect")


def _colours(task: TaskView) -> dict[str, str]:
    return dict(zip(task.once(replicates).cohorts, cycle(CATEGORIES[1:]))) | {_POOLED: INK}


def _reading(task: TaskView) -> str:
    where = "the contrast's first class"
    if len(task.outcome.contrasts) == 1:
        where = task.words.higher_in
    return f"Lines are 95% intervals, and right of the dashed line is higher for {where}."


@exhibit("replication", "The leading metabolites in each cohort", needs=["transfer"])
def replication_forest(task: TaskView) -> Drawing | None:
    if (table := _by_cohort(task, _SHOWN)).empty:
        return None
    table["label"] = table["feature"] + np.where(table["replicated"], " *", "")
    colours = _colours(task)
    at, size = banded("label", "cohort", len(colours))
    at["yOffset"]["sort"] = list(colours)
    x = number("effect", task.words.pooled_axis)
    spec = layers(guide(x=0), *intervals(x, **at, color=coloured("cohort", colours)), **size)
    caption = (
        "The metabolites with the best evidence in two cohorts; * marks those that replicate. "
        f"Each cohort is adjusted for its own covariates. {_reading(task)}"
    )
    return Drawing(table, spec, caption, ["contrast"] * (table["contrast"].nunique() > 1))


@exhibit("replication", "One metabolite in each cohort", needs=["transfer"])
def replication_feature(task: TaskView) -> Drawing | None:
    if (table := _by_cohort(task, _CHOICES)).empty:
        return None
    colour = coloured("cohort", _colours(task)) | {"legend": None}
    parts = intervals(number("effect", task.words.pooled_axis), names("cohort"), color=colour)
    caption = f"A forest plot for each of up to {_CHOICES} leading metabolites. {_reading(task)}"
    choose = [*["contrast"] * (table["contrast"].nunique() > 1), "feature"]
    return Drawing(table, layers(guide(x=0), *parts, width=420), caption, choose)


@exhibit("replication", "Every shared metabolite", needs=["transfer"])
def replication_table(task: TaskView) -> Drawing | None:
    if (table := task.once(replicates).effects).empty:
        return None
    columns = ["feature", *["contrast"] * (table["contrast"].nunique() > 1), "cohorts", "estimate"]
    columns += ["ci_low", "ci_high", "i2", "p_value", "q_value", "replicated"]
    caption = (
        "The estimate pools the cohorts with random effects, and I2 is the share of its variance "
        "that lies between them. The p-value and q-value are for an effect in at least two cohorts "
        "in the same direction, which one strong cohort cannot give. The table replication has "
        "each cohort's effect, and replication_matches says how the features were matched."
    )
    return Drawing(table[:_LISTED][columns], None, caption)
