"""The study's sections for panels, the learning curve and the final model."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from mmray.study.recipe import RANKERS, Recipe, Select
from mmray.study.section import Section

ENSEMBLE = "ensemble"


class Panels(Section):
    """`model` on the few features that `by` ranks first, chosen anew in every split.

    A panel is about as good as `against` on all features if its mean AUC is no more than
    `tolerance` lower.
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
    """What is refitted on all rows and saved. What is left unsaid goes by the results."""

    model: str | None = None
    modality: str | None = None
    panel: int | None = Field(None, ge=1)
    """Save the panel of this many features instead, which needs no other column."""


def leading_model(models: Sequence[str]) -> str:
    """The model that `against` and the learning curve take when none is named."""
    return ENSEMBLE if ENSEMBLE in models else models[-1]
