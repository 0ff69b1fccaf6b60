"""The one list of findings: which metabolites differ, and which of them the models rely on."""

import numpy as np
import pandas as pd

from mmray.report.task import TaskView
from mmray.stats.significance import LEVEL

OVERALL = "overall"
DIFFERS, BEFORE_ONLY, UNCLEAR = "finding", "only before adjustment", "no clear effect"
UNCLAIMED = "cannot be claimed"
ADJUSTED, UNADJUSTED = "adjusted", "unadjusted"
_MOST_FITS = 0.5


def effects(task: TaskView) -> pd.DataFrame:
    """Return the table `effects` with the column `adjustment`. `final` marks the rows that the
    findings rest on: the adjusted ones, if there are any."""
    table = task["effects"]
    adjustment = np.where(table["adjusted_for"] == "", UNADJUSTED, ADJUSTED)
    return table.assign(adjustment=adjustment, final=adjustment == adjustment[-1])


def differing(task: TaskView) -> pd.DataFrame:
    """Return a row per metabolite, indexed by name, with the findings first and then by p-value.

    With several classes the test is the overall one, and the estimate that of the clearest pair.
    """
    every = task.once(effects)
    overall = every["contrast"] == OVERALL
    tests = every[overall] if overall.any() else every
    final, plain = tests[tests["final"]], tests[tests["adjustment"] == UNADJUSTED]
    pairs = every[every["final"] & ~overall].sort_values("p_value", kind="stable")
    table = pairs.drop_duplicates("feature").set_index("feature")
    table = table.assign(**final.set_index("feature")[["p_value", "q_value", "differs"]])
    table["differs_unadjusted"] = plain.set_index("feature")["q_value"] <= LEVEL
    otherwise = UNCLAIMED if task.no_claim else UNCLEAR
    table["verdict"] = np.select(
        [table["differs"], table["differs_unadjusted"]], [DIFFERS, BEFORE_ONLY], otherwise
    )
    table["direction"] = np.sign(_shift(task, table)).map({1: "higher", -1: "lower"})
    table["relied_on"] = table.index.isin(relied_on(task))
    return table.sort_values(["differs", "p_value"], ascending=[False, True], kind="stable")


def relied_on(task: TaskView) -> list[str]:
    """Return the features that most fits rank among their first few, and that pass the test of
    the table `features`, without which some would lead even in noise."""
    ranking = task.ranking
    if ranking.empty or task.no_claim:
        return []
    return list(ranking["feature"][ranking["holds"] & (ranking["top_share"] >= _MOST_FITS)])


def without_covariates(task: TaskView) -> int:
    """Return the number of samples that the adjusted effects leave out."""
    rows = task["covariates"].reindex(columns=["id", "number", "level"])
    return rows.loc[rows["number"].isna() & rows["level"].isna(), "id"].nunique()


def effect_title(task: TaskView, place: str = "axis") -> str:
    """Return the meaning of `estimate`, as the title of an `axis` or as part of a `sentence`."""
    if task.outcome.kind == "survival":
        return "log hazard ratio per SD"
    scales = set(task["effects"]["scale"].unique())
    title = "log2 fold change" if "log2" in scales else "difference in the logarithms as given"
    if task.outcome.kind == "continuous":
        title += f" per unit of {task.outcome.contrasts[0]}"
    if len(scales) > 1:
        title += " (or in logarithms as given)"
    return title if place == "sentence" or "log2" in scales else title[0].upper() + title[1:]


def size_columns(task: TaskView) -> list[str]:
    """Return the columns of the effect that readers expect, and of its limits."""
    if task.outcome.kind == "survival":
        return ["hazard_ratio", "hazard_ratio_low", "hazard_ratio_high"]
    return ["estimate", "ci_low", "ci_high"]


def ratio_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of the odds or hazard ratio, the ratio itself first."""
    ratios = table.columns[table.columns.str.match("odds_ratio|hazard_ratio")]
    return [name for name in ratios if table[name].notna().any()]


def _shift(task: TaskView, table: pd.DataFrame) -> pd.Series:
    """Return the estimate, or the difference in detection where that is the better evidence."""
    if task.outcome.kind != "classes":
        return table["estimate"]
    by_detection = table["detection_p_value"] < table["linear_p_value"].fillna(1)
    return table["estimate"].mask(by_detection, table["detected_case"] - table["detected_control"])
