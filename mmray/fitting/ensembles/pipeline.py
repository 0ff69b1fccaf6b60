"""A whole ensemble in one process: raw rows in, probabilities out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array, Columns, Dataset
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.trainer import Trainer
from mmray.models.base import Classifier
from mmray.study.recipe import Recipe


@dataclass
class EnsemblePipeline:
    """A member is None where the combiner never reads it."""

    members: dict[str, Pipeline | None]
    model: Classifier
    n_classes: int

    def prepare(self, X: Array) -> Array:
        """Raw rows as the combiner sees them."""
        unread = np.full((len(X), self.n_classes), 1 / self.n_classes)
        return np.hstack([m.probabilities(X) if m else unread for m in self.members.values()])

    def probabilities(self, X: Array) -> Array:
        return self.model.probabilities(self.prepare(X))

    def importance(self) -> Array:
        """Per input feature."""
        members = [m for m in self.members.values() if m]
        return pooled_importance(self.model, [m.by_feature(m.model.importance()) for m in members])


def stacked(train: Dataset, probabilities: Mapping[str, Array]) -> Dataset:
    """What a combiner learns from, given each member's out-of-fold probabilities."""
    parts = [Columns.of([f"{m}: {k}" for k in train.classes], m) for m in probabilities]
    columns = Columns.joined(parts)
    columns.sources[:] = np.arange(len(columns))
    return train.with_columns(np.hstack(list(probabilities.values())), columns)


def say_of_members(combiner: Classifier, members: int) -> Array:
    return combiner.importance().reshape(members, -1).sum(axis=1)


def importance_shares(importances: Array) -> Array:
    """Each member's (members, features) importances as shares of its own total."""
    positive = np.maximum(np.nan_to_num(importances), 0)
    return positive / np.maximum(positive.sum(axis=-1, keepdims=True), 1e-300)


def pooled_importance(combiner: Classifier, importances: Sequence[Array]) -> Array:
    """The members' shares of importance per feature, weighted by the members' say."""
    return say_of_members(combiner, len(importances)) @ importance_shares(np.array(importances))


def fit_ensemble(
    combiner: Classifier, members: Mapping[str, Recipe], train: Dataset, seed: int
) -> EnsemblePipeline:
    trainers = {name: Trainer(recipe, train.columns) for name, recipe in members.items()}
    held_out = {name: trainer.out_of_fold(train, seed) for name, trainer in trainers.items()}
    combiner = combiner.seeded(seed).learn(stacked(train, held_out))
    fitted = {name: trainer.fit(train, seed) for name, trainer in trainers.items()}
    return EnsemblePipeline(dict(fitted), combiner, train.n_classes)
