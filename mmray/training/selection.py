"""The top features by another model's importance."""

from hashlib import sha256

import numpy as np

from mmray.dataset import Array, Dataset
from mmray.models.base import Classifier
from mmray.study.recipe import Recipe, Select

_RANKERS = {
    "random_forest": ("mmray.models.trees.RandomForest", {"n_estimators": 200}),
    "extra_trees": ("mmray.models.trees.ExtraTrees", {"n_estimators": 200}),
    "xgboost": ("mmray.models.members.boosting.NewtonBoosting", {}),
}
_REMEMBERED = 4096
_rankings: dict[bytes, tuple[Array, Array]] = {}


def ranker_recipe(select: Select) -> Recipe:
    estimator, params = _RANKERS.get(select.by, (select.by, {}))
    return Recipe(estimator=estimator, params=params | select.params)


def top_features(
    ranker: Classifier, train: Dataset, select: Select, seed: int
) -> tuple[Array, Array]:
    """The best input features, best first, and their importances.

    An ensemble's members all rank the same rows, so recent answers are remembered.
    """
    digest = sha256(repr([select, seed, train.columns.categorical.tobytes()]).encode())
    for values in (train.X, train.y, train.columns.sources, train.groups):
        digest.update(b"" if values is None else np.ascontiguousarray(values).data)
    key = digest.digest()
    if key not in _rankings:
        if len(_rankings) >= _REMEMBERED:
            del _rankings[next(iter(_rankings))]
        _rankings[key] = _ranked(ranker, train, select.top)
    return _rankings[key]


def _ranked(ranker: Classifier, train: Dataset, top: int) -> tuple[Array, Array]:
    """A category's columns count as one feature. Forests rank by impurity, which is free."""
    ranker.learn(train)
    importance = getattr(ranker, "impurity_importance", ranker.importance)()
    features, feature_of_column = np.unique(train.columns.sources, return_inverse=True)
    summed = np.bincount(feature_of_column, importance)
    best = np.argsort(-summed, kind="stable")[:top]
    return features[best], summed[best]
