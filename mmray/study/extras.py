"""The study's sections for panels, the learning curve and the final model."""

from typing import Annotated

from pydantic import Field

from mmray.study.section import Section


class Panels(Section):
    """`model` on the few features that `by` ranks first, chosen anew in every split.

    A panel is about as good as `against`, which has all features, if its mean AUC is no more than
    `tolerance` lower.
    """

    sizes: list[Annotated[int, Field(ge=1)]] = Field([1, 2, 3, 5, 10, 20, 50], min_length=1)
    model: str = "gaussian_process"
    by: str = "mmray.models.bayesian.spike_slab.SpikeSlab"
    against: str = "ensemble"
    tolerance: float = Field(0.02, ge=0, lt=0.5)


class LearningCurve(Section):
    """`model` trained on these shares of each split's training rows."""

    shares: list[Annotated[float, Field(gt=0, lt=1)]] = Field([0.25, 0.5, 0.75], min_length=1)
    model: str = "ensemble"


class Final(Section):
    """What is refitted on all rows and saved. What is left unsaid goes by the results."""

    model: str | None = None
    modality: str | None = None
