"""scikit-learn estimators that need no Ray. Each is imported when it is first asked for."""

from importlib import import_module
from typing import Any

_HOMES = {
    "PLSDA": "mmray.models.plsda",
    "RandomForest": "mmray.models.trees",
    "CNN1D": "mmray.models.networks",
    "CNN2D": "mmray.models.networks",
    "SIMCA": "mmray.models.simca",
    "RuleClassifier": "mmray.models.rules",
    "DoubleWeightedVote": "mmray.fitting.ensembles.estimators",
    "TopStack": "mmray.fitting.ensembles.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
