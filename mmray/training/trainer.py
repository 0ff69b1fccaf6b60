"""Fit a recipe on training rows: preprocessing, search and the model."""

from typing import Any

import numpy as np

from mmray.dataset import Array, Columns, Dataset
from mmray.imports import resolve
from mmray.models.base import Classifier
from mmray.preprocess.blocks import Preprocessing
from mmray.search.candidates import best, draw_candidates
from mmray.search.folds import kfold
from mmray.search.inner import candidate_merits, inner_splits, prepared_folds
from mmray.study.recipe import Recipe
from mmray.training.pipeline import Pipeline


def build_model(recipe: Recipe) -> Classifier:
    estimator = resolve(recipe.estimator)(**recipe.params)
    if isinstance(estimator, Classifier):
        return estimator
    return resolve("mmray.models.foreign.Foreign")(estimator)


def seeded(model: Classifier, seed: int) -> Classifier:
    """A copy to fit, with the seed if it takes one."""
    return model.varied({"random_state": seed} if hasattr(model, "random_state") else {})


class Trainer:
    """A recipe laid out over some columns once, to be fitted many times."""

    def __init__(self, recipe: Recipe, columns: Columns) -> None:
        self.recipe = recipe
        self._model = build_model(recipe)
        indicators = not self._model.reads_categories
        self._preprocessing = Preprocessing(recipe.preprocess, columns, recipe.logged, indicators)

    def fit(self, train: Dataset, seed: int) -> Pipeline:
        rng, search = np.random.default_rng(seed), self.recipe.search
        model, tables = seeded(self._model, seed), {}
        candidates = draw_candidates(search, rng)
        chosen = 0
        if len(candidates) > 1:
            folds = prepared_folds(train, inner_splits(train, search, rng), self._prepare)
            merits = candidate_merits(model, candidates, folds, search)
            chosen = best(merits)
            tables["candidates"] = {
                "candidate": np.array([_described(c) for c in candidates]),
                "score": merits,
                "chosen": np.arange(len(merits)) == chosen,
            }
        preprocessor, X = self._preprocessing.learn(train.X)
        prepared = train.with_columns(X, preprocessor.columns)
        picked = self._order(len(prepared.columns))
        model = model.varied(candidates[chosen])
        model.learn(prepared if picked is None else prepared.select(picked))
        return Pipeline(preprocessor, picked, model, len(train.columns), tables)

    def out_of_fold(self, train: Dataset, seed: int) -> Array:
        """(rows, classes), each row predicted by a whole fit, search included, that never saw it."""
        probabilities = np.empty((len(train.y), train.n_classes))
        rng = np.random.default_rng([seed, 1])
        for split in kfold(train.y, train.groups, self.recipe.out_of_fold, rng):
            pipeline = self.fit(train.rows(split.train), seed)
            probabilities[split.test] = pipeline.probabilities(train.X[split.test])
        return probabilities

    def _prepare(self, train: Dataset, held_out: Array) -> tuple[Dataset, Array]:
        preprocessor, X = self._preprocessing.learn(train.X)
        return train.with_columns(X, preprocessor.columns), preprocessor.apply(held_out)

    def _order(self, count: int) -> Array | None:
        shuffle = self.recipe.feature_order
        return np.random.default_rng(shuffle).permutation(count) if shuffle else None


def _described(candidate: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in candidate.items())
