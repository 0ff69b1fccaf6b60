"""The study file, after its protocol has been laid under it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mmray.study.cohort import CohortSpec, Names
from mmray.study.extras import Final, LearningCurve, Panels
from mmray.study.meaning import Replication, Sets
from mmray.study.recipe import Recipe
from mmray.study.section import Section
from mmray.study.steps import StepSpec
from mmray.study.sweep import Sweep

_STATISTICS = (
    *("summary", "comparisons", "permutation", "features", "stability", "added_value"),
    *("best_model", "descriptive", "predictive_values", "as_published", "effects", "pls"),
    "class_pairs",
)
_ANALYSIS_OF_SECTION = {
    "subgroup": "subgroups",
    "panels": "panels",
    "learning_curve": "learning_curve",
    "final": "final_model",
    "sets": "sets",
    "replication": "standardised_effects",
}


class Splits(Section):
    """The division of the samples into training and test rows, unless a cohort gives its splits."""

    method: Literal["holdout", "kfold", "by_batch", "kennard_stone"] = "holdout"
    repeats: int = Field(10, ge=0, le=10_000)
    test_size: float = Field(0.3, gt=0, lt=1)
    folds: int = Field(5, ge=2)
    test_batches: Names = Field(default_factory=list)
    """With `by_batch`: test on these alone and train on the rest, which is external validation."""
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _at_least_one(self) -> Self:
        if not self.repeats and self.method in ("holdout", "kfold"):
            raise ValueError("`repeats` must be 1 or more")
        return self


class AdjustSpec(Section):
    """The covariates and the batch to regress out of the features, on training rows."""

    covariates: Names = Field(default_factory=list)
    batch: bool = False


class AnalysisSettings(Section):
    """The keys of a study that the analyses read."""

    panels: Panels | None = None
    learning_curve: LearningCurve | None = None
    final: Final | None = None
    sets: Sets | None = None
    replication: Replication | None = None
    analyses: list[str] = Field(default_factory=list)
    prevalence: float | None = Field(None, gt=0, lt=1)
    subgroup: str | None = None
    covariates: Names | None = None
    """The covariates of `effects`, in place of age, sex, BMI and batch. They are also terms of the
    chemometrics ANOVA."""
    signal_permutations: int = Field(0, ge=0, le=10_000)
    """Permutations of the signal test, which serves models without `permutations` of their own."""
    top_features: int = Field(10, ge=1)
    as_published: bool = False

    @property
    def all_analyses(self) -> list[str]:
        """The analyses of every run, then the named ones, then those that a section asks for."""
        asked = [name for key, name in _ANALYSIS_OF_SECTION.items() if getattr(self, key)]
        return list(dict.fromkeys(["cohort", "cells", "model_defaults", *self.analyses, *asked]))

    @field_validator("analyses")
    @classmethod
    def _statistics_spelt_out(cls, names: list[str]) -> list[str]:
        return [one for name in names for one in (_STATISTICS if name == "statistics" else [name])]


class Study(AnalysisSettings):
    """`recipes` holds every model that the study needs, the ensembles' members too."""

    protocol: str
    cohorts: dict[str, CohortSpec] = Field(min_length=1)
    models: list[str] = Field(min_length=1)
    modalities: Names = Field(default_factory=list)
    preprocess: dict[str, list[StepSpec]] = Field(default_factory=dict)
    permutations: int | None = Field(None, ge=0, le=100_000)
    model_settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    splits: Splits = Splits()
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0], min_length=1)
    adjust: AdjustSpec = AdjustSpec()
    shuffles: int = Field(0, ge=0, le=100)
    sweep: Sweep | None = None
    cell_minutes: float = Field(30, gt=0)
    """A cell that runs for longer is ended, and recorded as failed."""
    recipes: dict[str, Recipe] = Field(default_factory=dict)
