"""Variants of a study's models that an analysis needs, evaluated under the real labels only."""

from collections.abc import Iterator

from mmray.evaluation.plan import Planner, Series
from mmray.study.loading import LoadedStudy

_ORDER_MATTERS = "mmray.models.networks."


def variant_series(planner: Planner, loaded: LoadedStudy, main: list[Series]) -> Iterator[Series]:
    yield from _shuffled_features(planner, loaded, main)


def _shuffled_features(
    planner: Planner, loaded: LoadedStudy, main: list[Series]
) -> Iterator[Series]:
    """The networks again on the first split, with the features in other orders."""
    study, widest = loaded.study, main[-1].modality
    for model, recipe in study.recipes.items():
        if not recipe.estimator.startswith(_ORDER_MATTERS):
            continue
        for order in range(1, study.shuffles + 1):
            shuffled = {model: recipe.model_copy(update={"feature_order": order})}
            yield planner.series(
                model, shuffled, widest, study.seeds[0], splits=1, permutations=0, purpose="shuffle"
            )
