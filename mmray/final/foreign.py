"""Estimators from other packages, which a saved model stores with skops."""

from collections.abc import Sequence
from typing import Any

from mmray.common.errors import InputError

SKLEARN_TREES = (
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
)
"""These run no code when loaded, but skops leaves them out: a forged tree can crash the process."""
_XGBOOST = (
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
    "builtins.bytearray",
)


def dumped(estimator: Any) -> bytes:
    import skops.io

    return skops.io.dumps(estimator)


def loaded(data: bytes, trusted: Sequence[str]) -> Any:
    """Rebuild an estimator from the types that skops trusts, XGBoost's and those in `trusted`."""
    import skops.io

    named = skops.io.get_untrusted_types(data=data)
    if unknown := [path for path in named if path not in (*trusted, *_XGBOOST)]:
        raise InputError(
            "The model holds types that are not safe to load from a stranger's file: "
            f"{', '.join(unknown)}. If you trust its source, add `--trust {','.join(unknown)}`, "
            f"or in Python `trusted={unknown}`."
        )
    return skops.io.loads(data, trusted=named)
