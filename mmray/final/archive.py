"""Fitted objects in a file that runs no code when read: JSON beside plain arrays, in one zip.

Only mmray's own models, steps and records are rebuilt, by setting their attributes. Other
scikit-learn estimators go through skops.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.base import BaseEstimator

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.imports import resolve
from mmray.store.migrations import current_path

FORMAT = 1
_OWN = tuple(
    f"mmray.{package}." for package in ("common.arrays", "final", "fitting", "models", "preprocess")
)
_COLLECTIONS = {"list": list, "tuple": tuple}
_XGBOOST = ("xgboost.core.Booster", "xgboost.sklearn.XGBClassifier", "builtins.bytearray")


def write(value: Any, path: Path) -> None:
    arrays: dict[str, Any] = {}
    text = json.dumps({"format": FORMAT, "value": _encoded(value, arrays)})
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez(file, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    unfinished.replace(path)


def read(path: Path, trusted: Sequence[str] = ()) -> Any:
    """`trusted` names further classes, by import path, that skops may rebuild."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            document = json.loads(arrays["json"].tobytes())
            if document["format"] != FORMAT:
                raise InputError(
                    f"{path} has format {document['format']}, and this mmray reads format "
                    f"{FORMAT}. Use the version that saved it, or run the study again."
                )
            return _decoded(document["value"], arrays, trusted)
    except InputError:
        raise
    except (
        OSError, EOFError, BadZipFile, zlib.error, ValueError, LookupError, TypeError,
        AttributeError, ImportError,
    ) as error:  # fmt: skip
        raise InputError(
            f"{path} cannot be read as a saved model ({type(error).__name__}). "
            "Copy it again, or run the study again."
        ) from error


def _encoded(value: Any, arrays: dict[str, Array]) -> Any:
    """A JSON scalar, or a list of a tag and its content."""

    def stored(array: Array) -> str:
        arrays[name := f"array_{len(arrays)}"] = array
        return name

    kind = type(value)
    path = f"{kind.__module__}.{kind.__qualname__}"
    if isinstance(value, np.ndarray) and value.dtype == object:
        items = value.ravel().tolist()
        plain = set(map(type, items)) <= {str, type(None)}
        return ["objects", value.shape, items if plain else [_encoded(i, arrays) for i in items]]
    if isinstance(value, np.ndarray | np.generic):
        return ["array", stored(np.asarray(value))]
    if value is None or isinstance(value, str | int | float):
        return value
    if _is_own(path, kind):
        state = {name: _encoded(part, arrays) for name, part in _state(value).items()}
        return ["own", path, state]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [_encoded(item, arrays) for item in value]]
    if isinstance(value, dict):
        return ["dict", [_encoded(pair, arrays) for pair in value.items()]]
    import skops.io

    return ["skops", stored(np.frombuffer(skops.io.dumps(value), np.uint8))]


def _decoded(node: Any, arrays: Any, trusted: Sequence[str]) -> Any:
    def each(nodes: Any) -> list[Any]:
        return [_decoded(n, arrays, trusted) if isinstance(n, list) else n for n in nodes]

    match node:
        case ["array", name]:
            array = arrays[name]
            return array if array.ndim else array[()]
        case ["objects", shape, items]:
            return np.fromiter(each(items), object, len(items)).reshape(shape)
        case ["list" | "tuple" as tag, items]:
            return _COLLECTIONS[tag](each(items))
        case ["dict", pairs]:
            return dict(each(pairs))
        case ["own", path, state]:
            return _rebuilt(current_path(path), dict(zip(state, each(state.values()), strict=True)))
        case ["skops", name]:
            return _foreign(arrays[name].tobytes(), trusted)
    return node


def _is_own(path: str, kind: Any) -> bool:
    return (
        _defined_at(path, kind)
        and path.startswith(_OWN)
        and (issubclass(kind, BaseEstimator | tuple) or is_dataclass(kind))
    )


def _defined_at(path: str, kind: Any) -> bool:
    """False for a function, and for a class that the module only imports."""
    return isinstance(kind, type) and path == f"{kind.__module__}.{kind.__qualname__}"


def _state(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return vars(value)


def _rebuilt(path: str, state: dict[str, Any]) -> Any:
    if not (path.startswith(_OWN) and _is_own(path, kind := resolve(path))):
        raise InputError(f"The file names {path!r}, which is no part of a model. Do not use it.")
    if issubclass(kind, tuple):
        return kind(**state)
    value = object.__new__(kind)
    for name, part in state.items():
        object.__setattr__(value, name, part)
    return value


def _foreign(data: bytes, trusted: Sequence[str]) -> Any:
    import skops.io

    named = skops.io.get_untrusted_types(data=data)
    unknown = [
        path
        for path in named
        if path not in (*trusted, *_XGBOOST)
        and not (path.startswith("sklearn.") and _defined_at(path, resolve(path)))
    ]
    if unknown:
        raise InputError(
            f"The model holds code that is not mmray's or scikit-learn's: {', '.join(unknown)}. "
            "If you trust it, load the model with `FinalModel.load(path, trusted=[...])`."
        )
    return skops.io.loads(data, trusted=named)
