"""Performance against the number of training samples, and whether more would help."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.analysis.variants import against_the_last
from mmray.outcomes.outcome import Outcome

WORTHWHILE = 0.02
"""A gain in the headline metric below this is not a reason to recruit."""


@analysis(gives=["learning_curve"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    whole = np.mean([len(split.train) for split in run.splits])
    curves = []
    for results, table in against_the_last(run, "learning_curve"):
        table.insert(2, "share", [result.series.recipe.train_share for result in results])
        table.insert(3, "rows", (table["share"] * whole).round().astype(int))
        curves.append(table.assign(conclusion=_conclusion(table, run.outcome)))
    return {"learning_curve": pd.concat(curves, ignore_index=True)} if curves else {}


def _conclusion(table: pd.DataFrame, outcome: Outcome) -> str:
    """Goes by the gain from about half of the training rows to all of them."""
    whole, fewer, title = table.iloc[-1], table[:-1], outcome.title
    if fewer.empty:
        return "The cohort is too small to train on fewer samples, so there is no curve."
    if whole["ci_low"] <= outcome.chance:
        return (
            "The model is not clearly above chance, so the curve cannot say whether more patients "
            "would help."
        )
    half = fewer.loc[(fewer["share"] - 0.5).abs().idxmin()]
    gain, low, high = -half["difference"], -half["difference_high"], -half["difference_low"]
    if whole[outcome.headline] > 1 - WORTHWHILE:
        verdict = (
            f"More patients would narrow the interval, but the {title} has little room to rise"
        )
    elif high < WORTHWHILE:
        verdict = f"More patients would probably not raise the {title}"
    elif low > 0:
        verdict = "More patients would probably help"
    elif gain >= WORTHWHILE:
        verdict = "More patients may help, though the rise could be chance"
    else:
        verdict = "The curve shows no clear gain from more patients"
    return (
        f"{verdict}: from {half['rows']} to {whole['rows']} training samples the {title} changed "
        "by "
        f"{gain:+.2f} (95% interval {low:+.2f} to {high:+.2f})."
    )
