"""Every analysis, and the order in which a study's are run."""

from collections.abc import Iterable

from mmray.analysis import (  # noqa: F401  Each module declares its analysis.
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
from mmray.analysis.declaration import ANALYSES, Analysis
from mmray.common.errors import InputError, suggest

_GIVERS = {table: one.name for one in ANALYSES.values() for table in one.gives}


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
