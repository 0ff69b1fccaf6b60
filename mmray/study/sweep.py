"""The `sweep:` section of a study."""

from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mmray.study.section import Section

MAX_CONFIGURATIONS = 100_000


class Range(Section):
    """Numbers from `low` to `high`: whole ones if both are written as whole."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("A range needs `low` below `high`, and with `log` above 0.")
        return self


class Halving(Section):
    """Score a batch on `first` splits, keep its best 1 / `factor` for `factor` times as many
    splits, and so on (Jamieson and Talwalkar 2016)."""

    first: int = Field(2, ge=1)
    factor: int = Field(2, ge=2)


class Sweep(Section):
    """Configurations of one model, scored on the study's splits."""

    model: str
    space: dict[str, Annotated[list[Any], Field(min_length=1)] | Range] = Field(min_length=1)
    method: Literal["grid", "random", "optuna"] = "grid"
    configurations: int = Field(32, ge=1, le=MAX_CONFIGURATIONS)
    """How many to draw, for `random` and `optuna`."""
    batch: int | None = Field(None, ge=1)
    halving: Halving | None = None
    metric: Literal["auc", "accuracy", "balanced_accuracy", "f1", "mcc", "brier"] = "auc"
    modality: str | None = None
    """By default all blocks together."""
    hold_out: float = Field(0.25, gt=0, le=0.5)
    """The share of rows that a sweep which adapts or prunes keeps back, to score its winner."""

    @property
    def adapts(self) -> bool:
        return self.method == "optuna" or self.halving is not None

    @property
    def batch_size(self) -> int:
        return self.batch or (8 if self.method == "optuna" else 64)

    @model_validator(mode="after")
    def _countable(self) -> Self:
        if self.method != "grid":
            return self
        lists = [values for values in self.space.values() if isinstance(values, list)]
        if len(lists) < len(self.space):
            raise ValueError("A grid needs lists of values. For ranges, set `method: random`.")
        if (size := prod(map(len, lists))) > MAX_CONFIGURATIONS:
            raise ValueError(
                f"The grid has {size:,} configurations, and the limit is {MAX_CONFIGURATIONS:,}. "
                "Set `method: random`."
            )
        return self
