"""The checks of `RuleClassifier`'s parameters."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from mmray.common.errors import InputError, suggest
from mmray.models.rules.binning import MAX_BINS

MAX_PAIRED = 300


def check_settings(model: object) -> None:
    for name, holds, rule in _SETTINGS:
        if not holds(value := getattr(model, name)):
            raise InputError(f"RuleClassifier: {name} must be {rule}, not {value!r}.")


def check_cut_points(cut_points: Mapping[str, Any] | None, features: Iterable[str]) -> None:
    """Not part of a fit, since one modality of a study may well lack a feature."""
    for name in (cut_points or {}).keys() - set(features):
        raise InputError(f"cut_points names no feature {name!r}. {suggest(name, features)}")


def _whole(low: int, high: float) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, (int, np.integer)) and low <= int(value) <= high


def _positive(value: Any) -> bool:
    return isinstance(value, (float, int, np.number)) and 0 < float(value) < math.inf


_SETTINGS: tuple[tuple[str, Callable[[Any], Any], str], ...] = (
    ("dimensions", _whole(0, 2), "0, 1 or 2"),
    ("bins", _whole(2, MAX_BINS), f"from 2 to {MAX_BINS}"),
    ("cut_points", lambda v: v is None or isinstance(v, Mapping), "a list for each feature name"),
    ("alpha", _positive, "above 0"),
    ("filter_test", ("calibrated", "published").__contains__, "'calibrated' or 'published'"),
    ("min_size", _whole(1, np.inf), "a whole number, 1 or more"),
    ("min_z", _positive, "above 0"),
    ("max_paired", _whole(2, MAX_PAIRED), f"from 2 to {MAX_PAIRED}"),
    (
        "Cs",
        lambda v: isinstance(v, (tuple, list, np.ndarray)) and len(v) and all(map(_positive, v)),
        "numbers above 0",
    ),
)
