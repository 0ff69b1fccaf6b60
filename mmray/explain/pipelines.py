"""SHAP values of a fitted pipeline or ensemble: raw rows in, a value for each input out."""

import warnings
from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.explain.models import model_scores
from mmray.explain.scores import Scores, log_odds
from mmray.fitting.ensembles.explain import Explanation, explain
from mmray.fitting.ensembles.pipeline import EnsemblePipeline, OnColumns
from mmray.fitting.ensembles.stack import Stack
from mmray.fitting.ensembles.vote import Vote
from mmray.fitting.pipeline import Pipeline
from mmray.stats.arrays import ratio
from mmray.stats.shapley import Function, Reader, shapley_values

BACKGROUND_ROWS = 100
_LINK_PATHS = 32


def shap_values(
    fitted: Pipeline | EnsemblePipeline,
    background: Array,
    X: Array,
    target: Array,
    as_log_odds: bool = False,
) -> Explanation:
    """Return each raw row's values for its `target` output, against the raw `background` rows."""
    scale: Function = log_odds if as_log_odds else np.asarray
    background = background[np.random.default_rng(0).permutation(len(background))[:BACKGROUND_ROWS]]
    with warnings.catch_warnings(action="ignore"):
        if isinstance(fitted, Pipeline):
            return _through(scale, [_by_input(fitted, background, X)], target)
        members = list(fitted.members.values())
        pipelines = [_on_all_columns(member, X.shape[1]) for member in members]
        if isinstance(fitted.model, Vote | Stack) and all(pipelines):
            whole = dict(zip(fitted.members, pipelines, strict=True))
            ensemble = EnsemblePipeline(whole, fitted.model, fitted.n_classes)
            if found := explain(ensemble, background, X, target, 0, scale):
                return found
        parts = [_by_input(member, background, X) for member in members]
        return _through(lambda outputs: scale(fitted.model.predictions(outputs)), parts, target)


def _on_all_columns(member: Any, columns: int) -> Pipeline | None:
    if not isinstance(member, OnColumns):
        return member
    return member.pipeline if len(member.positions) == columns else None


def _by_input(member: Pipeline | OnColumns, background: Array, X: Array) -> Scores:
    """Return a model's values, summed onto the columns of the raw rows."""
    positions = member.positions if isinstance(member, OnColumns) else np.arange(X.shape[1])
    pipeline = member.pipeline if isinstance(member, OnColumns) else member
    seen, usual = (pipeline.prepare(rows.take(positions, axis=1)) for rows in (X, background))
    found = model_scores(pipeline.model, seen, usual, pipeline.columns.categorical)
    values = np.zeros((*X.shape, len(found.base)))
    values[:, positions] = pipeline.by_feature(found.values.swapaxes(1, 2)).swapaxes(1, 2)
    return found._replace(values=values)


def _through(combine: Function, parts: list[Scores], target: Array) -> Explanation:
    """Carry the models' values through their links and `combine` (Chen, Lundberg and Lee 2022).

    Each score gets its Shapley value in the result, and passes that on to the inputs in proportion
    to their values in the score.
    """
    ends = np.cumsum([len(part.base) for part in parts])
    readers = [
        Reader(part.link, np.arange(end - len(part.base), end), part.totals, part.base[None])
        for part, end in zip(parts, ends, strict=True)
    ]
    earned, base = shapley_values(readers, ends[-1], _LINK_PATHS, np.random.default_rng(0), combine)
    earned, values = earned[np.arange(len(target)), :, target], np.zeros(parts[0].values.shape[:2])
    for part, reader in zip(parts, readers, strict=True):
        per_unit = ratio(earned[:, reader.sources], part.values.sum(axis=1), 0.0)
        values += np.einsum("rcs,rs->rc", part.values, per_unit)
    return Explanation(values, base[target])
