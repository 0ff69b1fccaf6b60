"""Fit a recipe on training rows: preprocessing, selection, SMOTE, the searches and the model."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_regressor

from mmray.common.arrays import Array, ArrayTable, Columns
from mmray.common.imports import resolve
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.search.candidates import best, draw_candidates
from mmray.fitting.search.genes import Expression, Genome, View
from mmray.fitting.search.genetic import Evolution
from mmray.fitting.search.inner import Fold, candidate_merits, inner_splits
from mmray.fitting.selection import Selector, ranker_recipe
from mmray.models.continuous.foreign import ForeignRegressor
from mmray.models.foreign import Foreign
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset
from mmray.preprocess.blocks import Preprocessing, Preprocessor
from mmray.stats.folds import kfold
from mmray.study.recipe import Recipe


def build_model(recipe: Recipe) -> Model:
    estimator = resolve(recipe.estimator)(**recipe.params)
    if isinstance(estimator, Model):
        return estimator
    regresses = hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    return ForeignRegressor(estimator) if regresses else Foreign(estimator)


class _Prepared(NamedTuple):
    """Training rows after preprocessing, selection (the `kept` columns) and SMOTE."""

    preprocessor: Preprocessor
    kept: Array | None
    train: Dataset
    tables: dict[str, ArrayTable]


class MemberFit(NamedTuple):
    """`held_out` is the out-of-fold predictions, if the recipe asks for them, and `X` the training
    rows as the model sees them."""

    pipeline: Pipeline
    held_out: Array
    X: Array


class Trainer:
    """A recipe laid out over some columns once, to be fitted many times.

    `fits` counts the models made so far: one per candidate and fold, and one per final fit. Rankers
    and the refits inside a calibration are not counted.
    """

    def __init__(self, recipe: Recipe, columns: Columns) -> None:
        self.recipe, self.fits, self._names = recipe, 0, columns.names
        self._numeric = ~columns.categorical
        self._model = build_model(recipe)
        indicators = not self._model.reads_categories
        self._preprocessing = Preprocessing(recipe.preprocess, columns, recipe.logged, indicators)
        self._selector = None
        if recipe.select:
            ranker = build_model(ranker_recipe(recipe.select))
            self._selector = Selector(recipe, ranker, self._preprocessing, columns)

    def fit(self, train: Dataset, seed: int, choice: str = "", calls: bool = True) -> Pipeline:
        """The genetic search picks features with the recipe's `params`; the hyperparameter search
        then runs on those. An earlier pipeline's `choice` stands in for both. Without
        `calls`, only its predictions are fit for use."""
        return self._fit(train, seed, choice, calls)[0]

    def _fit(self, train: Dataset, seed: int, choice: str, calls: bool) -> tuple[Pipeline, Dataset]:
        """Return the fit, and the training rows as its model saw them."""
        rng, model = np.random.default_rng(seed), self._model.seeded(seed)
        candidates = draw_candidates(self.recipe.search, rng)
        preprocessor, kept, prepared, tables = self._prepare(train, seed)
        chosen, genome = json.loads(choice) if choice else (0, None)
        if not choice and (len(candidates) > 1 or self.recipe.genetic):
            folds: Iterable[Fold] = self.folds(train, seed, rng)
            if self.recipe.genetic:
                genome, folds = self._evolve(model, list(folds), prepared.columns, seed, tables)
            if len(candidates) > 1:
                chosen = self._choose(model, candidates, folds, tables)
        view = self._view(prepared.columns, genome)
        model = model.varied(candidates[chosen])
        seen = prepared if view is None else view.of(prepared)
        model.learn(seen)
        if calls:
            model.centre_calls(seen.X)
        self.fits += 1
        if kept is not None:
            view = View(kept) if view is None else view.within(kept)
        choice = json.dumps([chosen, genome]) if genome else f"[{chosen}, null]"
        return Pipeline(preprocessor, view, model, len(train.columns), tables, choice), seen

    def fit_member(self, train: Dataset, seed: int) -> MemberFit:
        """Fit as `fit` does, and keep what an ensemble and a cell need beside the pipeline."""
        pipeline, seen = self._fit(train, seed, "", True)
        X = pipeline.prepare(train.X) if self.recipe.smote else seen.X
        return MemberFit(pipeline, self._held_out(pipeline, train, seen, seed), X)

    def _held_out(self, pipeline: Pipeline, train: Dataset, seen: Dataset, seed: int) -> Array:
        if not (recipe := self.recipe).out_of_fold:
            return np.empty(0)
        if recipe.select or recipe.smote or recipe.genetic or "candidates" in pipeline.tables:
            return self.out_of_fold(train, seed)
        # Only the model reads the outcome, so the rows need not be prepared again.
        if train.groups is None and (left_out := pipeline.model.left_out()) is not None:
            return left_out
        return self._by_folds(seen, seed, partial(self._learned, seed=seed))

    def out_of_fold(self, train: Dataset, seed: int) -> Array:
        """Return each row's prediction by a whole fit, searches too, that never saw it."""
        return self._by_folds(train, seed, partial(self.fit, seed=seed, calls=False))

    def _learned(self, prepared: Dataset, seed: int) -> Model:
        [only] = draw_candidates(self.recipe.search, np.random.default_rng(seed))
        self.fits += 1
        return self._model.seeded(seed).varied(only).learn(prepared)

    def _by_folds(
        self, train: Dataset, seed: int, fit: Callable[[Dataset], Pipeline | Model]
    ) -> Array:
        predictions = np.empty((len(train.y), len(train.outcome.outputs)))
        rng = np.random.default_rng([seed, 1])
        for split in kfold(train.strata, train.groups, self.recipe.out_of_fold, rng):
            predictions[split.test] = fit(train.rows(split.train)).predictions(train.X[split.test])
        return predictions

    def folds(self, train: Dataset, seed: int, rng: np.random.Generator) -> Iterable[Fold]:
        """The inner folds, each prepared from its own training rows when it is reached."""
        for split in inner_splits(train, self.recipe.search, rng):
            preprocessor, kept, prepared, _ = self._prepare(train.rows(split.train), seed)
            X = preprocessor.apply(train.X[split.test])
            yield Fold(prepared, X if kept is None else X.take(kept, axis=1), train.y[split.test])

    def _prepare(self, train: Dataset, seed: int) -> _Prepared:
        kept, tables = None, {}
        if self._selector is None:
            preprocessor, X = self._preprocessing.learn(train.X)
            train = train.with_columns(X, preprocessor.columns)
        else:
            features, importance, preprocessor, X = self._selector.select(train, seed)
            kept = np.flatnonzero(np.isin(preprocessor.columns.sources, features))
            train = train.with_columns(X, preprocessor.columns).select(kept)
            tables["selection"] = {
                "feature": self._names[features].astype(str),
                "rank": np.arange(1, len(features) + 1),
                "importance": importance,
            }
        if self.recipe.smote:
            from mmray.fitting.smote import oversample

            train = oversample(train, self.recipe.smote, seed)
            tables["smote"] = train.table()
        return _Prepared(preprocessor, kept, train, tables)

    def _evolve(
        self,
        model: Model,
        folds: list[Fold],
        columns: Columns,
        seed: int,
        tables: dict[str, ArrayTable],
    ) -> tuple[Genome, list[Fold]]:
        """The best genome, and the folds as it sees them."""
        assert self.recipe.genetic
        expressions = [Expression(fold.train.columns) for fold in folds]

        def seen_by(genome: Genome) -> list[Fold]:
            views = zip((e.view(genome) for e in expressions), folds, strict=True)
            return [Fold(view.of(f.train), view.values(f.X), f.y) for view, f in views]

        features = np.unique(columns.sources)
        numeric = features[self._numeric[features]]
        evolution = Evolution(self.recipe.genetic, features.tolist(), numeric.tolist(), seed)
        genome = evolution.run(lambda genome: self._merits(model, [{}], seen_by(genome))[0])
        tables |= evolution.tables(self._names)
        return genome, seen_by(genome)

    def _choose(
        self,
        model: Model,
        candidates: list[dict[str, Any]],
        folds: Iterable[Fold],
        tables: dict[str, ArrayTable],
    ) -> int:
        merits = self._merits(model, candidates, folds)
        chosen = best(merits)
        tables["candidates"] = {
            "candidate": np.array([described(c) for c in candidates]),
            "score": merits,
            "chosen": np.arange(len(merits)) == chosen,
        }
        return chosen

    def _merits(
        self, model: Model, candidates: Sequence[Mapping[str, Any]], folds: Iterable[Fold]
    ) -> Array:
        merits, fits = candidate_merits(model, candidates, folds, self.recipe.search)
        self.fits += fits
        return merits

    def _view(self, columns: Columns, genome: Genome | None) -> View | None:
        view = Expression(columns).view(genome) if genome else None
        if shuffle := self.recipe.feature_order:
            view = view or View(np.arange(len(columns)))
            return View(np.random.default_rng(shuffle).permutation(view.singles), view.pairs)
        return view


def described(candidate: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in candidate.items())
