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
    key = tuple(_scores(results, cohort, task).iloc[0][["cohort", "task"]])
    for saved in results.tables.get("final_model", pd.DataFrame()).itertuples():
        asked = model in (None, saved.model) and modality in (None, saved.modality)
        if asked and (saved.cohort, saved.task) == key:
            return FinalModel.load(results.directory / saved.file, [*trusted, *SKLEARN_TREES])
    from mmray.final.saving import fit_final

    return fit_final(results, *chosen_model(results, cohort, task, model, modality))


def chosen_model(
    results: SavedRun, cohort: str | None, task: str | None, model: str | None, modality: str | None
) -> tuple[str, str, str, str]:
    """Return the cohort, task, modality and model. What is not named is the recommended one."""
    scores = _scores(results, cohort, task)
    key = scores["cohort"].iloc[0], scores["task"].iloc[0]
    findings = results.of_task("findings", *key)
    for why in findings["message"][findings["code"].isin(NO_CLAIM)] if model is None else ():
        raise InputError(f"This run recommends no model. {why} To go on anyway, name a model.")
    wanted, best = Final(model=model, modality=modality), results.of_task("best_model", *key)
    return *key, *recommended(scores, results.outcome(*key), wanted, best)


def _scores(results: SavedRun, cohort: str | None, task: str | None) -> pd.DataFrame:
    if "scores" not in results.tables:
        raise InputError("A sweep keeps no model. Run its winner's `model_settings` as a study.")
    return _only(_only(results.scores, "cohort", cohort), "task", task)


def _only(scores: pd.DataFrame, column: str, name: str | None) -> pd.DataFrame:
    known = scores[column].unique()
    if name is None and len(known) > 1:
        raise InputError(f"The run has more than one {column}. Name one of {listed(known)}.")
    return scores[scores[column] == match_name(name or known[0], known, column, "the run")]
