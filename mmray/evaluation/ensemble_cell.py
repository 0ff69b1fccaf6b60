"""An ensemble's cell, which combines what its members' cells kept."""

from collections.abc import Mapping

import numpy as np

from mmray.common.arrays import Dataset
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.evaluation.ensemble_shap import keep_shap_values
from mmray.evaluation.records import OK, Cell
from mmray.fitting.ensembles.pipeline import importance_shares, say_of_members, stacked
from mmray.fitting.trainer import build_model
from mmray.models.base import Classifier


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
) -> tuple[Classifier, Dataset, Dataset]:
    """The fitted combiner, with the training and test rows as it sees them."""
    for name, member in members.items():
        if member.status != OK:
            raise MemberFailedError(f"The member {name} failed. {member.status}")

    def side_by_side(rows: Dataset, kept: str) -> Dataset:
        return stacked(rows, {name: member.arrays[kept] for name, member in members.items()})

    combiner = build_model(series.recipe).seeded(seed).learn(side_by_side(train, "out_of_fold"))
    cell.fits = 1
    if series.recipe.explain:
        _pool_reasons(cell, series, members, task, combiner)
        if series.recipe.shap:
            keep_shap_values(cell, series, members, combiner, train, test, seed)
    if not cell.permutation:
        train = side_by_side(train, "train_probabilities")
    return combiner, train, side_by_side(test, "probabilities")


def _pool_reasons(
    cell: Cell, series: Series, members: Mapping[str, Cell], task: Task, combiner: Classifier
) -> None:
    """Each member counts by its say. Importances are first made shares, as their scales differ."""
    positions = task.modalities[series.modality]
    evidence, importance = np.zeros((2, len(positions)))
    says = say_of_members(combiner, len(members))
    for say, (name, member) in zip(says, members.items(), strict=True):
        if not len(member.evidence):
            continue
        own = positions.searchsorted(task.modalities[series.members[name].modality])
        evidence[own] += say * member.evidence
        if not cell.permutation:
            importance[own] += say * importance_shares(member.arrays["importance"])
    cell.evidence = evidence
    if not cell.permutation:
        cell.arrays["importance"] = importance
