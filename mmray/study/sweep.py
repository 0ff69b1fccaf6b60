"""The `sweep:` section of a study."""

from collections.abc import Callable
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, WrapValidator, field_serializer, field_validator, model_validator

from mmray.common.imports import is_rays
from mmray.study.section import Section

MAX_CONFIGURATIONS = 100_000
_GRID = "grid_search"
"""The one key of the dictionary that `tune.grid_search` returns."""
_WITH_OBJECTS = ("space", "method", "scheduler", "callbacks")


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
    """Asynchronous successive halving (Li et al. 2020): after `first` splits only the best
    1 / `factor` go on, to `factor` times as many splits, and so on."""

    first: int = Field(2, ge=1)
    factor: int = Field(2, ge=2)


def _or_tunes(*classes: str) -> WrapValidator:
    """Let an object of these classes of Ray Tune pass as it is."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        if isinstance(value, dict) and list(value) == [_GRID]:
            return handler(list(value[_GRID]))
        return value if is_rays(value, *classes) else handler(value)

    return WrapValidator(validate)


_Values = Annotated[Annotated[list[Any], Field(min_length=1)] | Range, _or_tunes("Domain")]
_Method = Annotated[Literal["grid", "random", "optuna"], _or_tunes("Searcher", "SearchAlgorithm")]


class Sweep(Section):
    """Configurations of one model, scored on the study's splits. From Python, a value of `space`
    may be a domain of Ray Tune, and `method` one of its searchers."""

    model: str
    space: dict[str, _Values] = Field(default_factory=dict)
    method: _Method = "grid"
    configurations: int = Field(32, ge=1, le=MAX_CONFIGURATIONS)
    """How many to draw, for every method but `grid`."""
    batch: int | None = Field(None, ge=1)
    halving: Halving | None = None
    scheduler: Any = None
    callbacks: list[Any] = Field(default_factory=list)
    metric: str | None = None
    """By default the outcome's headline metric."""
    modality: str | None = None
    """By default all blocks together."""
    hold_out: float = Field(0.25, gt=0, le=0.5)
    """The share of rows that a sweep which adapts or prunes keeps back, to score its winner."""

    @property
    def is_listed(self) -> bool:
        """Whether all configurations are known before the first score."""
        return self.method in ("grid", "random")

    @property
    def adapts(self) -> bool:
        return not self.is_listed or self.halving is not None or self.scheduler is not None

    @property
    def needs_trials(self) -> bool:
        """Whether a searcher, a scheduler or a callback reads the scores."""
        return self.adapts or bool(self.callbacks)

    def described(self) -> Self:
        """Return a copy with text in place of Tune's objects, to be recorded or sent."""
        return self.model_copy(update=self.model_dump(include=set(_WITH_OBJECTS)))

    @field_serializer(*_WITH_OBJECTS)
    def _described(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._described(values) for name, values in value.items()}
        if isinstance(value, list):
            return [self._described(one) for one in value]
        if isinstance(value, Range):
            return value.model_dump()
        if is_rays(value, "Domain"):
            return f"{value.get_sampler()} {getattr(value, 'domain_str', '')}".strip()
        tunes = is_rays(value, "Searcher", "SearchAlgorithm", "TrialScheduler", "Callback")
        return type(value).__name__ if tunes else value

    @field_validator("scheduler")
    @classmethod
    def _a_scheduler(cls, value: Any) -> Any:
        if value is not None and not is_rays(value, "TrialScheduler"):
            raise ValueError(
                "It takes a scheduler of Ray Tune, such as `ASHAScheduler()`, from Python. In a "
                "study file, write `halving: {}`."
            )
        if is_rays(value, "PopulationBasedTraining"):
            raise ValueError(
                "Population-based training changes a model while it trains, and a trial here fits "
                "a new one on each split. Use `ASHAScheduler()`."
            )
        return value

    @field_validator("callbacks")
    @classmethod
    def _all_callbacks(cls, values: list[Any]) -> list[Any]:
        if not all(is_rays(value, "Callback") for value in values):
            raise ValueError(
                "It takes a list of Ray Tune's callbacks, such as `[TBXLoggerCallback()]`, from "
                "Python."
            )
        return values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.halving and self.scheduler:
            raise ValueError("`halving` is a scheduler. Give either that or `scheduler`.")
        if not self.space and isinstance(self.method, str):
            raise ValueError("It needs a `space` of values to try.")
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
