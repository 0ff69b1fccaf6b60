"""The recommended modality and model, with its score corrected for having been picked."""

import pandas as pd

from mmray.analysis.choice import calls_are_useful, contenders
from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, named
from mmray.stats.selection import Best, best_corrected

_COLUMNS = ["modality", "model", "metric", "candidates", *Best._fields[1:], "useful_calls"]


@analysis(gives=["best_model"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    by_model, rows = run.by_model(), []
    if keys := contenders(run):
        fits = [run.scored(by_model[key]) for key in keys]
        best = best_corrected(fits, run.resampling, run.outcome.headline)
        key = keys[best.position]
        lead = {"metric": run.outcome.headline, "candidates": len(keys)}
        rows.append(
            named(key) | lead | best._asdict() | {"useful_calls": calls_are_useful(run, key)}
        )
    return {"best_model": pd.DataFrame(rows, columns=_COLUMNS)}
