"""Every analysis, and the order in which a study's are run."""

from collections.abc import Iterable

from mmray.analysis import (
    added_value,
    as_published,
    best_model,
    cells,
    chemometrics,
    class_pairs,
    cohort,
    comparisons,
    descriptive,
    effects,
    features,
    final_model,
    learning_curve,
    members,
    model_defaults,
    panels,
    pca,
    permutation,
    pls,
    predictive_values,
    rules,
    sets,
    stability,
    standardised_effects,
    subgroups,
    summary,
)
from mmray.analysis.declaration import Analysis
from mmray.common.errors import InputError, suggest

_EVERY = (
    added_value.tables,
    as_published.tables,
    best_model.tables,
    cells.tables,
    chemometrics.tables,
    class_pairs.tables,
    cohort.tables,
    comparisons.tables,
    descriptive.tables,
    effects.tables,
    features.tables,
    final_model.tables,
    learning_curve.tables,
    members.tables,
    model_defaults.tables,
    panels.tables,
    pca.tables,
    permutation.tables,
    pls.tables,
    predictive_values.tables,
    rules.tables,
    sets.tables,
    stability.tables,
    standardised_effects.tables,
    subgroups.tables,
    summary.tables,
)
ANALYSES = {one.name: one for one in _EVERY}
WITHOUT_CELLS = {one.tables.name for one in (descriptive, effects, pca, pls, sets)}
"""These read no cell and no other table, so they can run while the models are fitted."""
_GIVERS = {table: one.name for one in _EVERY for table in one.gives}


def in_order(names: Iterable[str]) -> list[Analysis]:
    """Return the named analyses, each after those that give the tables that it needs."""
    ordered: dict[str, Analysis] = {}
    for name in names:
        if name not in ANALYSES:
            raise InputError(f"There is no analysis {name!r}. {suggest(name, ANALYSES)}")
        # No analysis declares the tables that models add. They come from `cells`.
        givers = in_order(_GIVERS.get(table, "cells") for table in ANALYSES[name].needs)
        ordered |= {one.name: one for one in (*givers, ANALYSES[name])}
    return list(ordered.values())
