"""The names of preprocessing steps in a study: `log2`, or `{ratio: {reference: Trp}}`."""

from typing import Annotated, Any

from pydantic import AfterValidator

from mmray.common.errors import suggest

STEPS: dict[str, tuple[str, dict[str, Any]]] = {
    "drop_missing": ("mmray.preprocess.missing.DropMissing", {}),
    "mean": ("mmray.preprocess.missing.Impute", {"statistic": "mean"}),
    "median": ("mmray.preprocess.missing.Impute", {"statistic": "median"}),
    "fifth_minimum": ("mmray.preprocess.missing.FifthMinimum", {}),
    "total_sum": ("mmray.preprocess.normalise.TotalSum", {}),
    "quotient": ("mmray.preprocess.normalise.ProbabilisticQuotient", {}),
    "ratio": ("mmray.preprocess.normalise.Ratio", {}),
    "internal_standards": ("mmray.preprocess.standards.InternalStandards", {}),
    "log2": ("mmray.preprocess.logs.Log", {"base": 2.0}),
    "log10": ("mmray.preprocess.logs.Log", {"base": 10.0}),
    "autoscale": ("mmray.preprocess.scale.Scale", {"power": 1.0}),
    "pareto": ("mmray.preprocess.scale.Scale", {"power": 0.5}),
    "normal_scores": ("mmray.preprocess.ranks.NormalScores", {}),
    "soft_clip": ("mmray.preprocess.ranks.SoftClip", {}),
    "detected": ("mmray.preprocess.detected.Detected", {}),
    "adjust": ("mmray.preprocess.joint.Adjust", {}),
    "equal_blocks": ("mmray.preprocess.joint.EqualBlocks", {}),
    "set_scores": ("mmray.preprocess.set_scores.SetScores", {}),
}
NORMALISERS = ("total_sum", "quotient", "ratio", "internal_standards")
_SCALERS = ("autoscale", "pareto", "normal_scores")
ALL_BLOCKS = "all_blocks"
"""The key of the steps that see every block side by side, after each block's own steps."""


def step_parts(spec: str | dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The step's name and its parameters."""
    if isinstance(spec, str):
        return spec, {}
    name, parameters = next(iter(spec.items()))
    return name, parameters or {}


def with_scaling(steps: list[Any]) -> list[Any]:
    """Return the steps, followed by autoscaling unless one of them scales the features."""
    return (
        steps if any(step_parts(step)[0] in _SCALERS for step in steps) else [*steps, "autoscale"]
    )


def without_scaling(steps: list[Any]) -> list[Any]:
    return [step for step in steps if step_parts(step)[0] not in _SCALERS]


def _checked(spec: Any) -> Any:
    well_formed = isinstance(spec, str) or (isinstance(spec, dict) and len(spec) == 1)
    if not well_formed or not isinstance(step_parts(spec)[1], dict):
        raise ValueError(f"{spec!r} is not a step. Write `name` or `{{name: {{setting: value}}}}`.")
    name = step_parts(spec)[0]
    if name not in STEPS:
        raise ValueError(f"There is no preprocessing step {name!r}. {suggest(name, STEPS)}")
    return spec


StepSpec = Annotated[Any, AfterValidator(_checked)]
