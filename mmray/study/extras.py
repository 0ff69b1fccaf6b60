"""The study's sections for panels, the learning curve and the final model."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mmray.study.cohort import Names
from mmray.study.recipe import RANKERS, Recipe, Select
from mmray.study.section import Section

ENSEMBLE = "ensemble"
PANEL_MODELS = {"classes": "logistic", "continuous": "linear", "survival": "cox"}
"""For each kind of outcome, the model that has an equation: the default of a saved panel."""


class Panels(Section):
    """`model` on the few features that `by` ranks first, chosen anew in every split.

    The curve ends with the same model, or with `against`, on all features. A panel is about as
    good as the curve's best point if its mean score is no more than `tolerance` lower.
    """

    sizes: list[Annotated[int, Field(ge=1)]] = Field([1, 2, 3, 5, 10, 20, 50], min_length=1)
    model: str = "gaussian_process"
    by: str = Field("mmray.models.bayesian.spike_slab.SpikeSlab", pattern=RANKERS)
    against: str | None = None
    tolerance: float = Field(0.02, ge=0, lt=0.5)

    def recipe(self, whole: Recipe, size: int) -> Recipe:
        """The recipe of one panel, from that of `model`."""
        select = Select(top=size, by=self.by)
        return whole.model_copy(update={"select": select, "explain": False, "out_of_fold": 0})


class LearningCurve(Section):
    """`model` trained on these shares of each split's training rows."""

    shares: list[Annotated[float, Field(gt=0, lt=1)]] = Field([0.25, 0.5, 0.75], min_length=1)
    model: str | None = None


class Final(Section):
    """The model that is refitted on all rows and saved. Keys left out are chosen from the
    results."""

    model: str | None = None
    modality: str | None = None
    panel: Annotated[int, Field(ge=1)] | Literal["auto"] | None = None
    """Save a panel of this many features instead, which needs no other column."""
    features: Names = Field(default_factory=list)
    """Or a panel of these."""
    sensitivity: float | None = Field(None, gt=0, lt=1)
    specificity: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="after")
    def _no_conflict(self) -> Self:
        if self.features and self.panel not in (None, len(self.features)):
            raise ValueError("give `panel` or `features`, not both")
        if self.sensitivity and self.specificity:
            raise ValueError("one cut-off can aim at `sensitivity` or `specificity`, not both")
        return self

    @property
    def is_panel(self) -> bool:
        return bool(self.panel or self.features)

    @property
    def aim(self) -> tuple[str, float] | None:
        """The metric that the cut-off is set for, and its value."""
        aims = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        return next(((metric, share) for metric, share in aims.items() if share), None)


def leading_model(models: Sequence[str]) -> str:
    """The model that the learning curve takes when none is named."""
    return ENSEMBLE if ENSEMBLE in models else models[-1]
