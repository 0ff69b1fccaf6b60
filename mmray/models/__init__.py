"""scikit-learn estimators that need no Ray. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmray.fitting.ensembles.estimators import DoubleWeightedVote, TopStack  # noqa: F401
    from mmray.models.networks import CNN1D, CNN2D  # noqa: F401
    from mmray.models.plsda import PLSDA  # noqa: F401
    from mmray.models.rules import RuleClassifier  # noqa: F401
    from mmray.models.simca import SIMCA  # noqa: F401
    from mmray.models.trees import RandomForest  # noqa: F401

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
