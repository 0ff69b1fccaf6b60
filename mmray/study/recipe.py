"""One model's settings: a catalogue entry, with what the protocol and the study add."""

from typing import Any, Literal

from pydantic import Field

from mmray.study.section import Section
from mmray.study.steps import StepSpec


class Search(Section):
    """A hyperparameter search on inner folds. Ties go to the candidate listed first."""

    space: dict[str, list[Any]] = Field(default_factory=dict)
    method: Literal["grid", "random", "none"] = "grid"
    budget: int = Field(20, ge=1)
    folds: int | Literal["leave_one_out"] = 3
    repeats: int = Field(1, ge=1)
    metric: Literal["auc", "accuracy", "balanced_accuracy", "brier"] = "auc"


class Recipe(Section):
    """All that decides a model's fit, then what only decides how it is shown and run."""

    estimator: str
    params: dict[str, Any] = Field(default_factory=dict)
    preprocess: dict[str, list[StepSpec]] = Field(default_factory=dict)
    logged: dict[str, bool] = Field(default_factory=dict)
    search: Search = Search()
    members: list[str] = Field(default_factory=list)
    fusion: Literal["concatenate", "late", "both"] = "concatenate"
    out_of_fold: int = Field(0, ge=0)
    """Folds of the out-of-fold predictions that an ensemble asks of its members."""
    explain: bool = True
    feature_order: int = 0
    """Above 0, the seed of a shuffle of the features."""
    train_share: float = Field(1.0, gt=0, le=1)

    title: str = ""
    permutations: int = Field(0, ge=0, le=100_000)
    cost: float = Field(0.1, gt=0)
    cpus: int = Field(1, ge=1)
    gpus: float = Field(0, ge=0)

    def decisive(self) -> dict[str, Any]:
        """The settings that a cell's result depends on. Members count by their own keys."""
        return self.model_dump(exclude={"title", "permutations", "cost", "cpus", "gpus", "members"})
