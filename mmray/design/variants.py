"""Variants of a study's models that an analysis needs, evaluated under the real labels only."""

from collections.abc import Iterator

from mmray.common.errors import InputError
from mmray.design.final import final_series
from mmray.design.plan import Planner, Series
from mmray.stats.folds import most_folds
from mmray.study.extras import LearningCurve, Panels, leading_model
from mmray.study.loading import LoadedStudy
from mmray.study.recipe import Recipe

_FEWEST_OF_A_CLASS = 5


def variant_series(planner: Planner, loaded: LoadedStudy, main: list[Series]) -> Iterator[Series]:
    yield from _shuffled_features(planner, loaded, main)
    modalities = list(dict.fromkeys(series.modality for series in main))
    if final := final_series(planner, loaded.study, modalities):
        yield final
    for modality in modalities:
        if (panels := loaded.study.panels) and not planner.task.scores_sets(modality):
            yield from _panels(planner, loaded, panels, modality, main)
        if curve := loaded.study.learning_curve:
            yield from _fewer_rows(planner, loaded, curve, modality)


def _panels(
    planner: Planner, loaded: LoadedStudy, panels: Panels, modality: str, main: list[Series]
) -> Iterator[Series]:
    """Each size, and last the model on all features that they are held against."""
    study, width = loaded.study, len(planner.task.modalities[modality])
    whole = model_recipes(loaded, panels.model)[panels.model]
    if whole.members:
        raise InputError(
            f"`panels.model` is {panels.model!r}, whose members would each choose other features. "
            "Name a single model."
        )
    sizes = sorted(size for size in set(panels.sizes) if size < width)
    variants = [(panels.model, {panels.model: panels.recipe(whole, size)}) for size in sizes]
    against = panels.against or panels.model
    fitted = {one.model: one.recipe.out_of_fold for one in main if one.modality == modality}
    last = model_recipes(loaded, against)
    if against in fitted:  # With the same inner folds, its cells are those of its own row.
        last = last | {against: last[against].model_copy(update={"out_of_fold": fitted[against]})}
    for model, recipes in [*variants, (against, last)]:
        yield planner.series(
            model, recipes, modality, study.seeds[0], permutations=0, purpose="panel"
        )


def _fewer_rows(
    planner: Planner, loaded: LoadedStudy, curve: LearningCurve, modality: str
) -> Iterator[Series]:
    """Each share that leaves enough of the rarest class to fit, and last all training rows."""
    study, task = loaded.study, planner.task
    model = curve.model or leading_model(study.models)
    rarest = min(
        most_folds(task.strata[train], None if task.groups is None else task.groups[train])
        for train, _ in planner.sampler.splits()
    )
    for share in [*sorted({s for s in curve.shares if s * rarest >= _FEWEST_OF_A_CLASS}), 1]:
        fewer = {"train_share": share, "explain": False} if share < 1 else {}
        recipes = {m: r.model_copy(update=fewer) for m, r in model_recipes(loaded, model).items()}
        yield planner.series(
            model, recipes, modality, study.seeds[0], permutations=0, purpose="learning_curve"
        )


def _shuffled_features(
    planner: Planner, loaded: LoadedStudy, main: list[Series]
) -> Iterator[Series]:
    """The networks again on the first split, with the features in other orders."""
    study, widest = loaded.study, main[-1].modality
    for model, recipe in study.recipes.items():
        if not recipe.is_network:
            continue
        for order in range(1, study.shuffles + 1):
            shuffled = {model: recipe.model_copy(update={"feature_order": order})}
            yield planner.series(
                model, shuffled, widest, study.seeds[0], splits=1, permutations=0, purpose="shuffle"
            )


def model_recipes(loaded: LoadedStudy, model: str) -> dict[str, Recipe]:
    """Return a model's recipes: the study's own where it has them, so that cells are shared."""
    return loaded.study.recipes if model in loaded.study.recipes else loaded.book.recipes(model)
