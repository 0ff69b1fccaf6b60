"""How a study names a preprocessing step: `log2`, or `{ratio: {reference: Trp}}`."""

from typing import Annotated, Any

from pydantic import AfterValidator

from mmray.errors import suggest
from mmray.preprocess import STEPS


def step_parts(spec: str | dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The step's name and its parameters."""
    if isinstance(spec, str):
        return spec, {}
    name, parameters = next(iter(spec.items()))
    return name, parameters or {}


def _checked(spec: Any) -> Any:
    well_formed = isinstance(spec, str) or (isinstance(spec, dict) and len(spec) == 1)
    if not well_formed or not isinstance(step_parts(spec)[1], dict):
        raise ValueError(f"{spec!r} is not a step. Write `name` or `{{name: {{setting: value}}}}`.")
    name = step_parts(spec)[0]
    if name not in STEPS:
        raise ValueError(f"There is no preprocessing step {name!r}. {suggest(name, STEPS)}")
    return spec


StepSpec = Annotated[Any, AfterValidator(_checked)]
