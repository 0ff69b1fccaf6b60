"""The XGBoost library as a model, with the work that candidates share done once."""

from functools import lru_cache
from inspect import Parameter, Signature
from typing import Any, Self

import numpy as np
import xgboost

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.members.member import Member, Reusable, from_logits
from mmray.outcomes.dataset import Dataset

_ALIASES = {"eta": "learning_rate", "min_split_loss": "gamma", "seed": "random_state"}
_ALIASES |= {"alpha": "reg_alpha", "nthread": "n_jobs"}
_NATIVE = (
    *(*_ALIASES, "max_cached_hist_node", "boost_from_average"),
    *("updater", "refresh_leaf", "process_type", "seed_per_iteration", "feature_selector", "top_k"),
    *("sample_type", "normalize_type", "rate_drop", "one_drop", "skip_drop"),
)
"""Parameters that `XGBClassifier` takes without listing them."""
_DEFAULTS = xgboost.XGBClassifier(n_estimators=100, n_jobs=1).get_params() | dict.fromkeys(_NATIVE)
_SIGNATURE = Signature(
    [Parameter("self", Parameter.POSITIONAL_ONLY)]
    + [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in _DEFAULTS.items()]
)
_OF_THE_WRAPPER = ("callbacks", "feature_types", "feature_weights", "updater")
"""Parameters under which `XGBClassifier` itself does the fit."""


class _Booster(xgboost.Booster):
    """A booster of unnamed columns. Comparing their names takes a fifth of a small round."""

    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        return


class XGBoost(Member):
    """Gradient-boosted trees by the XGBoost library (Chen and Guestrin 2016).

    It gives the probabilities of `xgboost.XGBClassifier`. In a search, the candidates of a fold
    share one quantised matrix, and those with fewer trees are read off those with more.

    Parameters
    ----------
    **params
        Any parameter of `xgboost.XGBClassifier`, with its default. `n_jobs` is 1.

    Attributes
    ----------
    model_ : ndarray of uint8
        The fit in XGBoost's own file format, which its later versions read. See `get_booster`.
    """

    n_estimators: int
    booster: str | None
    importance_type: str | None
    early_stopping_rounds: int | None
    missing: float
    n_jobs: int | None

    def __init__(self, **params: Any) -> None:
        self.__dict__.update(_DEFAULTS | _SIGNATURE.bind(self, **params).kwargs)

    __init__.__signature__ = _SIGNATURE  # type: ignore[attr-defined]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. A model saved under an older XGBoost may lack some."""
        return {name: getattr(self, name, default) for name, default in _DEFAULTS.items()}

    def check(self, class_sizes: Array) -> None:
        """Refuse settings that XGBoost would refuse."""
        self._check_rounds()
        if callable(self.get_params()["objective"]):
            return
        unconstrained = {"num_feature": 1, "monotone_constraints": None}
        try:
            xgboost.Booster(self._native(len(class_sizes)) | unconstrained).save_config()
        except xgboost.core.XGBoostError as error:
            raise InputError(f"XGBoost: {str(error).splitlines()[0]}") from None

    def learn(self, train: Dataset) -> Self:
        """Fit, and keep the booster as bytes. A search's candidates are spared that."""
        if not super().learn(train).blind_:
            self.model_: Any = np.array(self.model_.save_raw())
        return self

    def get_booster(self) -> xgboost.Booster:
        """Return the fitted `xgboost.Booster`."""
        if isinstance(self.model_, xgboost.Booster):
            return self.model_
        return _opened(self.model_.tobytes(), self.n_jobs)

    def _check_rounds(self) -> None:
        self._require(self.n_estimators >= 1, "n_estimators", "at least 1")
        rule = "unset, as no rows are kept back for it (search `n_estimators` instead)"
        self._require(not self.early_stopping_rounds, "early_stopping_rounds", rule)

    def _turn(self) -> float:
        return -self.n_estimators

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._check_rounds()
        params = self.get_params()
        # Dropped trees are reweighted, so only plain boosting's first trees are a smaller model.
        adds_trees = self.booster in (None, "gbtree") and not params["callbacks"]
        key = repr(params | {"n_estimators": 0} if adds_trees else params)
        self.model_ = shared.once(key, lambda: self._grow(train, shared))

    def _grow(self, train: Dataset, shared: Reusable) -> xgboost.Booster:
        params = self.get_params()
        quantised = self.booster != "gblinear" and params["tree_method"] in (None, "auto", "hist")
        special = any(params[name] is not None for name in _OF_THE_WRAPPER)
        if special or callable(params["objective"]) or not quantised:
            return self._classifier().fit(train.X, train.y).get_booster()
        binning = {"max_bin": params["max_bin"], "missing": self.missing, "nthread": self.n_jobs}
        matrix = shared.once(
            repr(binning), lambda: xgboost.QuantileDMatrix(train.X, train.y, **binning)
        )
        booster = _Booster(self._native(train.n_classes), [matrix])
        for step in range(self.n_estimators):  # `xgboost.train` adds a seventh to a small fit.
            booster.update(matrix, step)
        return booster

    def _classifier(self) -> xgboost.XGBClassifier:
        given = {name: value for name, value in self.get_params().items() if value is not None}
        renamed = {name: given.pop(alias) for alias, name in _ALIASES.items() if alias in given}
        return xgboost.XGBClassifier(**given | renamed)

    def _native(self, classes: int) -> dict[str, Any]:
        """Return the parameters as `XGBClassifier` would pass them on."""
        several = {"objective": "multi:softprob", "num_class": classes} if classes > 2 else {}
        return self._classifier().get_xgb_params() | several

    def _probabilities(self, X: Array) -> Array:
        booster = self.get_booster()
        if self.booster == "gblinear":
            margins = booster.predict(xgboost.DMatrix(X, missing=self.missing), output_margin=True)
        else:
            margins = booster.inplace_predict(
                X,
                iteration_range=(0, self.n_estimators),
                predict_type="margin",
                missing=self.missing,
            )
        return from_logits(margins.reshape(len(X), -1).astype(np.float64))

    def _importance(self) -> Array:
        """Return each feature's summed gain per round, or else its `importance_type`."""
        linear = self.booster == "gblinear"
        kind = self.importance_type or ("weight" if linear else "total_gain")
        importance = np.zeros(self.n_features_in_)
        for name, score in self.get_booster().get_score(importance_type=kind).items():
            importance[int(name.removeprefix("f"))] = np.abs(score).mean()
        return importance / self.n_estimators if kind == "total_gain" else importance


@lru_cache(maxsize=8)
def _opened(model: bytes, threads: int | None) -> xgboost.Booster:
    return xgboost.Booster({"nthread": threads}, model_file=bytearray(model))
