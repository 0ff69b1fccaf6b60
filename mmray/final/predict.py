"""Predictions for new samples from a run's results."""

from collections.abc import Sequence

import pandas as pd

from mmray.analysis.choice import recommended
from mmray.common.errors import InputError
from mmray.common.findings import NO_CLAIM
from mmray.common.names import listed, match_name
from mmray.final.foreign import SKLEARN_TREES
from mmray.final.model import FinalModel
from mmray.store.saved_run import SavedRun
from mmray.study.extras import Final


def final_model(
    results: SavedRun,
    cohort: str | None = None,
    task: str | None = None,
    model: str | None = None,
    modality: str | None = None,
    trusted: Sequence[str] = (),
) -> FinalModel:
    """Return the model that the run saved, or any other of its models, refitted now."""
    scores = _only(_only(results.scores, "cohort", cohort), "task", task)
    cohort, task = scores["cohort"].iloc[0], scores["task"].iloc[0]
    for saved in results.tables.get("final_model", pd.DataFrame()).itertuples():
        asked = model in (None, saved.model) and modality in (None, saved.modality)
        if asked and (saved.cohort, saved.task) == (cohort, task):
            return FinalModel.load(results.directory / saved.file, [*trusted, *SKLEARN_TREES])
    findings = results.of_task("findings", cohort, task)
    for why in findings["message"][findings["code"].isin(NO_CLAIM)] if model is None else ():
        raise InputError(f"This run recommends no model. {why} To predict anyway, name a model.")
    wanted, best = (
        Final(model=model, modality=modality),
        results.of_task("best_model", cohort, task),
    )
    chosen = recommended(scores, results.outcome(cohort, task), wanted, best)
    from mmray.final.saving import fit_final

    return fit_final(results, cohort, task, *chosen)


def _only(scores: pd.DataFrame, column: str, name: str | None) -> pd.DataFrame:
    known = scores[column].unique()
    if name is None and len(known) > 1:
        raise InputError(f"The run has more than one {column}. Name one of {listed(known)}.")
    return scores[scores[column] == match_name(name or known[0], known, column, "the run")]
