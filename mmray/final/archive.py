"""Fitted objects in a file that runs no code when read: JSON beside plain arrays, in one zip.

Only the classes listed in `parts` are rebuilt, by setting their attributes. Other packages'
estimators go through skops.
"""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.imports import resolve
from mmray.final import foreign
from mmray.final.parts import PARTS, RENAMED_FIELDS
from mmray.store.writing import written

FORMAT = 2
_COLLECTIONS = {"list": list, "tuple": tuple}
_NAME_OF_PATH = {path: name for name, path in PARTS.items()}


def write(value: Any, path: Path) -> None:
    arrays: dict[str, Any] = {}
    document = {"format": FORMAT, "mmray": version("mmray"), "value": _encoded(value, arrays)}
    text = np.frombuffer(json.dumps(document).encode(), np.uint8)
    with written(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, json=text, **arrays)


def read(path: Path, trusted: Sequence[str] = ()) -> Any:
    """`trusted` names further types, by import path, that skops may rebuild."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            document = json.loads(arrays["json"].tobytes())
            if document["format"] not in range(1, FORMAT + 1):
                raise InputError(
                    f"{path} has format {document['format']}, from mmray "
                    f"{document.get('mmray', 'of an unknown version')}, and this mmray reads "
                    f"formats up to {FORMAT}. Upgrade mmray."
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
    if name := _NAME_OF_PATH.get(path):
        field_of = {attribute: field for field, attribute in RENAMED_FIELDS.get(name, {}).items()}
        state = {field_of.get(k, k): _encoded(part, arrays) for k, part in _state(value).items()}
        return ["part", name, state]
    if path.startswith("mmray."):
        raise TypeError(f"{path} has no stable name. Give it a line in mmray/final/parts.py.")
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [_encoded(item, arrays) for item in value]]
    if isinstance(value, dict):
        return ["dict", [_encoded(pair, arrays) for pair in value.items()]]
    return ["skops", stored(np.frombuffer(foreign.dumped(value), np.uint8))]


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
        case ["part", name, state]:
            return _rebuilt(name, dict(zip(state, each(state.values()), strict=True)))
        case ["own", path, state]:  # Format 1 held import paths, which end in the stable names.
            return _decoded(["part", path.rpartition(".")[2], state], arrays, trusted)
        case ["skops", name]:
            return foreign.loaded(arrays[name].tobytes(), trusted)
    return node


def _state(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    return {
        name: getattr(value, name)
        for name in getattr(value, "__slots__", None) or vars(value)
        if not isinstance(getattr(type(value), name, None), cached_property)
    }


def _rebuilt(name: str, state: dict[str, Any]) -> Any:
    if name not in PARTS:
        raise InputError(
            f"The file names {name!r}, which is no part of a model in this mmray. If a later "
            "version saved it, upgrade mmray."
        )
    kind, attribute_of = resolve(PARTS[name]), RENAMED_FIELDS.get(name, {})
    state = {attribute_of.get(field, field): part for field, part in state.items()}
    if issubclass(kind, tuple):
        return kind(**state)
    value = object.__new__(kind)
    for attribute, part in state.items():
        object.__setattr__(value, attribute, part)
    return value
