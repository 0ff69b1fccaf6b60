"""A panel: a model on a few features, whose number may be chosen on the training rows too."""

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.trainer import Trainer
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import kfold
from mmray.study.recipe import Recipe

_SIZE_FOLDS = 5


def fit_panel(recipe: Recipe, train: Dataset, seed: int) -> Pipeline:
    """Fit the smallest of the recipe's sizes that inner folds find about as good as the best."""
    assert recipe.panel and recipe.select
    sizes = [recipe.select.model_copy(update={"top": size}) for size in recipe.panel.sizes]
    recipes = [recipe.model_copy(update={"select": select}) for select in sizes]
    trainers, chosen = [Trainer(one, train.columns) for one in recipes], 0
    if len(trainers) > 1:
        merits = []
        for own, test in kfold(
            train.strata, train.groups, _SIZE_FOLDS, np.random.default_rng(seed)
        ):
            fits = [trainer.fit(train.rows(own), seed, calls=False) for trainer in trainers]
            predictions = np.array([fit.predictions(train.X[test]) for fit in fits])
            merits.append(train.outcome.merits(train.outcome.headline, train.y[test], predictions))
        means = np.mean(merits, axis=0)
        chosen = int(np.argmax(means >= means.max() - recipe.panel.tolerance))
    return trainers[chosen].fit(train, seed)


def members_of(panel: Pipeline) -> Array:
    """Return the positions of the panel's features among its inputs."""
    return np.unique(panel.columns.sources)


def inputs_needed(panel: Pipeline, inputs: Columns) -> Array:
    """Return which inputs the panel depends on: its members, what it adjusts for, and every
    column of a member's block if that is normalised across columns."""
    needed = np.isin(inputs.kinds, ("covariate", "batch"))
    needed[members := members_of(panel)] = True
    for positions, steps in panel.preprocessor.branches:
        own = np.arange(len(inputs)) if positions is None else positions
        if any(step.mixes_columns for step in steps) and np.isin(members, own).any():
            needed[own] = True
    return needed
