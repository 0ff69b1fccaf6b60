"""One model's settings: a catalogue entry, with what the protocol and the study add."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from mmray.outcomes.metrics import HEADLINE, SEARCHED
from mmray.study.section import Section
from mmray.study.steps import StepSpec

RANKERS = r"^(random_forest|extra_trees|xgboost|newton_boosting|\w+(\.\w+)+)$"

ON_BLOCK = " on "
"""Joins a member's name to its block's, under late fusion."""


class Search(Section):
    """A hyperparameter search on inner folds. Ties go to the candidate listed first."""

    space: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    method: Literal["grid", "random", "none"] = "grid"
    budget: int = Field(20, ge=1)
    folds: Annotated[int, Field(ge=2)] | Literal["leave_one_out"] = 3
    repeats: int = Field(1, ge=1)
    metric: str = SEARCHED["classes"][HEADLINE]


class Select(Section):
    """Keep the `top` features by the importance of another model, fitted with `params`; or else
    the named `features`."""

    top: int = Field(10, ge=1)
    by: str = Field("random_forest", pattern=RANKERS)
    params: dict[str, Any] = Field(default_factory=dict)
    features: list[str] = Field(default_factory=list)


class PanelSpec(Section):
    """The saved panel: `select` keeps the fewest of `sizes` features that score within `tolerance`
    of the best size. A split's test rows are predicted in `test_parts` parts."""

    sizes: list[int]
    tolerance: float
    test_parts: int


class Smote(Section):
    """Add synthetic training rows until the classes are equal and hold `rows` or more together."""

    rows: int = Field(0, ge=0, le=100_000)
    neighbours: int = Field(5, ge=1)


class Genetic(Section):
    """A search over subsets of the features, on the folds and by the metric of `search`.

    `budget` counts the distinct subsets that are scored. Subsets start with `size` features, by
    default the square root of their number, and hold at most twice that.
    """

    budget: int = Field(100, ge=1)
    population: int = Field(16, ge=4)
    size: int | None = Field(None, ge=1)
    pairs: list[Literal["ratio", "product"]] = Field(default_factory=list)
    method: Literal["genetic", "random"] = "genetic"


_Switch = BeforeValidator(lambda value: {} if value is True else None if value is False else value)
"""Lets `true` stand for the default settings and `false` for none."""


class Recipe(Section):
    """One model's settings: first those that decide its fit, then those for showing and running
    it."""

    estimator: str
    params: dict[str, Any] = Field(default_factory=dict)
    preprocess: dict[str, list[StepSpec]] = Field(default_factory=dict)
    logged: dict[str, bool] = Field(default_factory=dict)
    search: Search = Search()
    select: Annotated[Select | None, _Switch] = None
    panel: PanelSpec | None = None
    smote: Annotated[Smote | None, _Switch] = None
    genetic: Annotated[Genetic | None, _Switch] = None
    members: list[str] = Field(default_factory=list)
    member_settings: dict[str, Any] = Field(default_factory=dict)
    """Laid over each member's own settings."""
    member_suffix: str = ""
    """Added to the members' names, to tell them from the same models under other settings."""
    fusion: Literal["concatenate", "late", "both"] = "concatenate"
    out_of_fold: int = Field(0, ge=0)
    """Folds of the out-of-fold predictions that an ensemble asks of its members."""
    explain: bool = True
    shap: bool = True
    """Whether explaining an ensemble includes its SHAP values, which can cost many fits."""
    feature_order: int = 0
    """Above 0, the seed of a shuffle of the features."""
    train_share: float = Field(1.0, gt=0, le=1)

    clinical_only: bool = False
    """Whether the model is left out of every modality that has other data."""
    title: str = ""
    permutations: int = Field(0, ge=0, le=100_000)
    cost: float = Field(0.1, gt=0)
    growth: list[float] = Field([1.0, 0.75], min_length=2, max_length=2)
    """The powers of the rows and of the features that `cost`, a cell's seconds, grows by."""
    cpus: int = Field(1, ge=1)
    gpus: float = Field(0, ge=0)

    @property
    def is_network(self) -> bool:
        return self.estimator.startswith("mmray.models.networks.")

    def decisive(self) -> dict[str, Any]:
        """The settings that a cell's result depends on. Members count by their own keys."""
        shown = {"clinical_only", "title", "permutations", "cost", "growth", "cpus", "gpus"}
        return self.model_dump(exclude=shown | {"members", "member_settings", "member_suffix"})
