"""Performance against the number of features, and the smallest panel that is about as good."""

from collections import Counter

import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import Result, TaskRun
from mmray.analysis.variants import against_the_last
from mmray.common.names import counted
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.stats.intervals import interval
from mmray.study.extras import ENSEMBLE, Panels


@analysis(gives=["panels", "panel_features"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    tolerance = (run.settings.panels or Panels()).tolerance
    curves, chosen = [], []
    for results, table in against_the_last(run, "panel"):
        table.insert(2, "features", [_size(result) for result in results])
        table["smallest"] = False
        scores, chance = table[run.outcome.headline], run.outcome.chance
        near = table[:-1][((scores >= scores.max() - tolerance) & (table["ci_low"] > chance))[:-1]]
        if signal := table["ci_low"].iloc[-1] > chance or _leads(run, table["modality"][0]):
            table.loc[near.index[:1], "smallest"] = True
        curves.append(table.assign(conclusion=_conclusion(table, signal, tolerance, run.outcome)))
        for result in results[:-1]:
            picks = Counter(f for cell in result.ok for f in cell.tables["selection"]["feature"])
            chosen += [
                (result.series.modality, _size(result), str(feature), count / len(result.ok))
                for feature, count in picks.most_common()
            ]
    if not curves:
        return {}
    return {
        "panels": pd.concat(curves, ignore_index=True),
        "panel_features": pd.DataFrame(
            chosen, columns=["modality", "features", "feature", "share"]
        ),
    }


def _size(result: Result) -> int:
    select = result.series.recipe.select
    return min(select.top, len(result.features)) if select else len(result.features)


def _leads(run: TaskRun, modality: str) -> bool:
    """Return whether the ensemble is clearly above chance, as a sparse signal may be only there."""
    estimate = run.estimates.get((modality, ENSEMBLE))
    return bool(estimate and interval(estimate, run.resampling).low[HEADLINE] > run.outcome.chance)


def _conclusion(table: pd.DataFrame, signal: bool, tolerance: float, outcome: Outcome) -> str:
    whole = table.iloc[-1]

    def scored(row: pd.Series) -> str:
        size = counted(row["features"], "feature")
        return f"{size} ({outcome.title} {row[outcome.headline]:.2f})"

    everything = f"all {scored(whole)}"
    if not signal:
        return f"No panel is named, since the model on {everything} is not clearly above chance."
    if not table["smallest"].any():
        return f"No smaller panel came within {tolerance:g} of {everything}."
    panel = table[table["smallest"]].iloc[0]
    return (
        f"A panel of {scored(panel)} is about as good as any larger one. Against {everything} the "
        f"difference is {panel['difference']:+.2f} (95% interval {panel['difference_low']:+.2f} to "
        f"{panel['difference_high']:+.2f}). This size was picked from these results, so its score "
        "leans high; `final: {panel: auto}` picks the size inside the splits."
    )
