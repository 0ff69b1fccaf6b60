"""The best modality and model, with its score corrected for having been picked."""

import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, named
from mmray.stats.selection import Best, best_corrected

_COLUMNS = ["modality", "model", "metric", "candidates", *Best._fields[1:]]


@analysis(gives=["best_model"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    by_model, rows = run.by_model(), []
    fits = {key: run.scored(by_model[key]) for key in run.estimates}
    # A model that failed on some splits would be judged on other rows than the rest.
    splits = {key: len({fit.split for fit in scored}) for key, scored in fits.items()}
    if keys := [key for key, count in splits.items() if count == max(splits.values())]:
        best = best_corrected([fits[key] for key in keys], run.resampling, run.outcome.headline)
        lead = named(keys[best.position]) | {
            "metric": run.outcome.headline,
            "candidates": len(keys),
        }
        rows.append(lead | best._asdict())
    return {"best_model": pd.DataFrame(rows, columns=_COLUMNS)}
