"""The top features by another model's importance."""

import numpy as np

from mmray.dataset import Array, Dataset
from mmray.models.base import Classifier
from mmray.study.recipe import Recipe, Select

_RANKERS = {
    "random_forest": ("mmray.models.trees.RandomForest", {"n_estimators": 200}),
    "extra_trees": ("mmray.models.trees.ExtraTrees", {"n_estimators": 200}),
    "xgboost": ("mmray.models.members.boosting.NewtonBoosting", {}),
}


def ranker_recipe(select: Select) -> Recipe:
    estimator, params = _RANKERS.get(select.by, (select.by, {}))
    return Recipe(estimator=estimator, params=params | select.params)


def top_features(ranker: Classifier, train: Dataset, top: int) -> tuple[Array, Array]:
    """The best input features, best first, and their importances. A category's columns count as
    one feature. Forests rank by impurity, which costs nothing beyond the fit."""
    ranker.learn(train)
    importance = getattr(ranker, "impurity_importance", ranker.importance)()
    features, feature_of_column = np.unique(train.columns.sources, return_inverse=True)
    summed = np.bincount(feature_of_column, importance)
    best = np.argsort(-summed, kind="stable")[:top]
    return features[best], summed[best]
