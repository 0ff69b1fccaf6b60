"""The presets that ship with the package, and how settings are laid over them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from mmray.common.errors import InputError, suggest
from mmray.common.names import listed

CLASSES = "classes"
_PROTOCOLS = Path(__file__).parent / "protocols"
_CATALOGUE = Path(__file__).parents[1] / "models" / "catalogue"
_REPLACED_WHOLE = ("space", "cohorts")


@cache
def catalogue(kind: str = CLASSES) -> dict[str, dict[str, Any]]:
    """Return the default settings of each model for a kind of outcome, by name."""
    files = _files(_CATALOGUE, kind).values()
    return {name: entry for file in files for name, entry in _read(file).items()}


def protocol(name: str, kind: str = CLASSES) -> dict[str, Any]:
    files = _files(_PROTOCOLS, kind)
    if name not in files and name in _files(_PROTOCOLS, CLASSES):
        raise InputError(
            f"The protocol {name!r} is only for classes. For a {kind} outcome use {listed(files)}."
        )
    if name not in files:
        raise InputError(f"There is no protocol {name!r}. {suggest(name, files)}")
    return _read(files[name])


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key at every depth. A list or a search space is replaced whole."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            merge = nested and key not in _REPLACED_WHOLE
            result[key] = overlaid(result[key], value) if merge else value
    return result


def _files(folder: Path, kind: str) -> dict[str, Path]:
    """Return the presets by name. Those of the other kinds lie in a sub-folder each."""
    own = folder if kind == CLASSES else folder / kind
    return {file.stem: file for file in sorted(own.glob("*.yaml"))}


def _read(file: Path) -> dict[str, Any]:
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
