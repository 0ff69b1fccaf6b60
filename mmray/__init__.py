"""Compare clinical, metabolomics and combined models, with statistics that hold."""

from typing import TYPE_CHECKING, Any

from mmray.common.errors import InputError, RunError
from mmray.common.imports import resolve

if TYPE_CHECKING:
    from mmray.api import run
    from mmray.cohorts.simulate import simulate
    from mmray.results import Results, load

__all__ = ["InputError", "Results", "RunError", "load", "run", "simulate"]
_HOMES = {
    "run": "mmray.api",
    "load": "mmray.results",
    "Results": "mmray.results",
    "simulate": "mmray.cohorts.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve(f"{_HOMES[name]}.{name}")
