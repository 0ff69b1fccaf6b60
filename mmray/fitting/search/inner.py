"""Inner folds, each preprocessed once for all the candidates that are scored on it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import Split, kfold, leave_one_out
from mmray.study.recipe import Search


class Fold(NamedTuple):
    train: Dataset
    X: Array
    y: Array


def inner_splits(train: Dataset, search: Search, rng: np.random.Generator) -> list[Split]:
    if search.folds == "leave_one_out":
        return leave_one_out(train.strata, train.groups)
    repeats = (kfold(train.strata, train.groups, search.folds, rng) for _ in range(search.repeats))
    return [split for splits in repeats for split in splits]


def candidate_merits(
    model: Model,
    candidates: Sequence[Mapping[str, Any]],
    folds: Iterable[Fold],
    search: Search,
) -> tuple[Array, int]:
    """Each candidate's mean merit over the folds, and the number of models that this took.
    Leave-one-out pools its predictions first."""
    attempt = model.try_candidates
    if search.metric.endswith("accuracy"):  # Some models may put a row in no class, or in several.
        attempt = getattr(model, "try_verdicts", attempt)
    scored = []
    for fold in folds:
        scored.append((fold.y, attempt(fold.train, fold.X, candidates)))
        merits = fold.train.outcome.merits
    fits = len(scored) * len(candidates)
    if search.folds == "leave_one_out":
        labels, predictions = zip(*scored, strict=True)
        scored = [(np.concatenate(labels), np.concatenate(predictions, axis=1))]
    return np.mean([merits(search.metric, y, p) for y, p in scored], axis=0), fits
