"""A whole ensemble in one process: raw rows in, predictions out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.trainer import Trainer
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Recipe


@dataclass
class OnColumns:
    """A member that reads only some of its ensemble's columns, as under late fusion."""

    positions: Array
    pipeline: Pipeline

    def predictions(self, X: Array) -> Array:
        return self.pipeline.predictions(X.take(self.positions, axis=1))


@dataclass
class EnsemblePipeline:
    """A member is a `Pipeline`, an `OnColumns`, or None where the combiner never reads it."""

    members: dict[str, Any]
    model: Model
    n_classes: int

    def prepare(self, X: Array) -> Array:
        """Raw rows as the combiner sees them."""
        unread = np.full((len(X), self.n_classes), 1 / self.n_classes)
        return np.hstack([m.predictions(X) if m else unread for m in self.members.values()])

    def predictions(self, X: Array) -> Array:
        return self.model.predictions(self.prepare(X))

    def importance(self) -> Array:
        """Per input feature."""
        members = [m for m in self.members.values() if m]
        return pooled_importance(self.model, [m.by_feature(m.model.importance()) for m in members])


def as_columns(train: Dataset, predictions: Mapping[str, Array]) -> Dataset:
    """Return the rows with the members' predictions, side by side, as their columns."""
    parts = [Columns.of([f"{m}: {k}" for k in train.outcome.outputs], m) for m in predictions]
    columns = Columns.joined(parts).anew()
    return train.with_columns(np.hstack(list(predictions.values())), columns)


def say_of_members(combiner: Model, members: int) -> Array:
    return combiner.importance().reshape(members, -1).sum(axis=1)


def importance_shares(importances: Array) -> Array:
    """Each member's (members, features) importances as shares of its own total."""
    positive = np.maximum(np.nan_to_num(importances), 0)
    return positive / np.maximum(positive.sum(axis=-1, keepdims=True), 1e-300)


def pooled_importance(combiner: Model, importances: Sequence[Array]) -> Array:
    """The members' shares of importance per feature, weighted by the members' say."""
    return say_of_members(combiner, len(importances)) @ importance_shares(np.array(importances))


def fit_combiner(
    combiner: Model, held_out: Mapping[str, Array], train: Dataset, seed: int
) -> Model:
    """Return a copy of `combiner`, fitted on each member's out-of-fold predictions."""
    return combiner.seeded(seed).learn(as_columns(train, held_out))


def fit_ensemble(
    combiner: Model,
    members: Mapping[str, Recipe],
    train: Dataset,
    seed: int,
    inputs: Mapping[str, Array] | None = None,
) -> EnsemblePipeline:
    """Fit the members and their combiner. `inputs` gives each member's columns; by default all."""
    fitted, held_out = dict[str, Any](), {}
    for name, recipe in members.items():
        own = train.narrowed(inputs[name]) if inputs else train
        pipeline, held_out[name], _ = Trainer(recipe, own.columns).fit_member(own, seed)
        fitted[name] = OnColumns(inputs[name], pipeline) if inputs else pipeline
    return EnsemblePipeline(fitted, fit_combiner(combiner, held_out, train, seed), train.n_classes)
