"""An ensemble's cell, which combines what its members' cells kept."""

from collections.abc import Mapping

import numpy as np

from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.evaluation.ensemble_shap import keep_shap_values
from mmray.evaluation.records import OK, Cell
from mmray.fitting.ensembles.pipeline import (
    as_columns,
    fit_combiner,
    pooled_importance,
    say_of_members,
)
from mmray.fitting.trainer import build_model
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset


class MemberFailedError(RuntimeError):
    """An ensemble without one of its members would be another model."""


def combine_members(
    cell: Cell,
    series: Series,
    members: Mapping[str, Cell],
    task: Task,
    train: Dataset,
    test: Dataset,
    seed: int,
) -> tuple[Model, Dataset, Dataset]:
    """The fitted combiner, with the training and test rows as it sees them."""
    for name, member in members.items():
        if member.status != OK:
            raise MemberFailedError(f"The member {name} failed. {member.status}")

    def side_by_side(rows: Dataset, kept: str) -> Dataset:
        return as_columns(rows, {name: member.arrays[kept] for name, member in members.items()})

    held_out = {name: member.arrays["out_of_fold"] for name, member in members.items()}
    combiner = fit_combiner(build_model(series.recipe), held_out, train, seed)
    cell.fits = 1
    if series.recipe.explain:
        _pool_reasons(cell, series, members, task, combiner)
        if series.recipe.shap:
            keep_shap_values(cell, series, members, combiner, train, test, seed)
    if not cell.permutation:
        train = side_by_side(train, "train_predictions")
    return combiner, train, side_by_side(test, "predictions")


def _pool_reasons(
    cell: Cell, series: Series, members: Mapping[str, Cell], task: Task, combiner: Model
) -> None:
    """Each member counts by its say. Importances are first made shares, as their scales differ."""
    positions = task.modalities[series.modality]
    evidence, importance = np.zeros((2, len(members), len(positions)))
    for row, (name, member) in enumerate(members.items()):
        if len(member.evidence):
            own = positions.searchsorted(task.modalities[series.members[name].modality])
            evidence[row, own] = member.evidence
            importance[row, own] = member.arrays.get("importance", 0)
    cell.evidence = say_of_members(combiner, len(members)) @ evidence
    if not cell.permutation:
        cell.arrays["importance"] = pooled_importance(combiner, list(importance))
