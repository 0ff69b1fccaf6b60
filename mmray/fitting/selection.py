"""The top features by another model's importance."""

from collections import OrderedDict

import numpy as np
from xxhash import xxh3_128

from mmray.common.arrays import Array, Columns
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset
from mmray.preprocess.blocks import Preprocessing, Preprocessor
from mmray.study.recipe import Recipe, Select

_RANKERS = {
    "random_forest": ("mmray.models.trees.RandomForest", {"n_estimators": 200}),
    "extra_trees": ("mmray.models.trees.ExtraTrees", {"n_estimators": 200}),
    "xgboost": ("mmray.models.members.boosting_library.XGBoost", {}),
    "newton_boosting": ("mmray.models.members.boosting.NewtonBoosting", {}),
}
_REMEMBERED, _LEAST_DEPTH = 30_000, 50  # Some 35 MB
_rankings: OrderedDict[bytes, tuple[Array, Array]] = OrderedDict()


def ranker_recipe(select: Select) -> Recipe:
    estimator, params = _RANKERS.get(select.by, (select.by, {}))
    return Recipe(estimator=estimator, params=params | select.params)


class Selector:
    """An ensemble's members, and panels of every size, all rank the same rows. So rankings are
    remembered, and after the first only the chosen features are preprocessed."""

    def __init__(
        self, recipe: Recipe, ranker: Model, preprocessing: Preprocessing, columns: Columns
    ) -> None:
        assert recipe.select
        self._ranker, self._preprocessing, self._top = ranker, preprocessing, recipe.select.top
        self._named = np.flatnonzero(np.isin(columns.names, recipe.select.features))
        self._depth = max(self._top, _LEAST_DEPTH)
        settings = [recipe.select.by, recipe.select.params, self._depth, preprocessing.layout]
        self._settings = xxh3_128(repr(settings).encode())
        for texts in (columns.names, columns.blocks, columns.kinds):
            self._settings.update("\0".join(texts.tolist()).encode())
        self._settings.update(columns.categorical.data)

    def select(self, train: Dataset, seed: int) -> tuple[Array, Array, Preprocessor, Array]:
        """The best of the raw rows' features, best first, with their importances; then a fitted
        preprocessing that gives at least those, and the rows after it."""
        if len(self._named):
            learned = self._preprocessing.narrowed(self._named).learn(train.X)
            return self._named, np.full(len(self._named), np.nan), *learned
        digest = self._settings.copy()
        digest.update(repr([seed, train.outcome, train.X.shape]).encode())
        for values in (train.X, train.y, train.groups):
            digest.update(b"" if values is None else np.ascontiguousarray(values).data)
        key, whole = digest.digest(), None
        if key not in _rankings:
            if len(_rankings) >= _REMEMBERED:
                _rankings.popitem(last=False)
            fitted, X = whole = self._preprocessing.learn(train.X)
            prepared = train.with_columns(X, fitted.columns)
            _rankings[key] = _ranked(self._ranker.seeded(seed), prepared, self._depth)
        features, importance = (values[: self._top] for values in _rankings[key])
        narrow = self._preprocessing.narrowed(features)
        learned = whole if whole and narrow is self._preprocessing else narrow.learn(train.X)
        return features, importance, *learned


def _ranked(ranker: Model, train: Dataset, top: int) -> tuple[Array, Array]:
    """A category's columns count as one feature. Forests rank by impurity, which is free."""
    ranker.learn(train)
    importance = getattr(ranker, "impurity_importance", ranker.importance)()
    features, feature_of_column = np.unique(train.columns.sources, return_inverse=True)
    summed = np.bincount(feature_of_column, importance)
    best = np.argsort(-summed, kind="stable")[:top]
    return features[best], summed[best]
