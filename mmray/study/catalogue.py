"""The presets that ship with the package, and how settings are laid over them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from mmray.common.errors import InputError, suggest

_PROTOCOLS = Path(__file__).parent / "protocols"
_CATALOGUE = Path(__file__).parents[1] / "models" / "catalogue"
_REPLACED_WHOLE = ("space", "cohorts")


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Each model's default settings, by name."""
    files = sorted(_CATALOGUE.glob("*.yaml"))
    return {name: entry for file in files for name, entry in _read(file).items()}


def protocol(name: str) -> dict[str, Any]:
    files = {file.stem: file for file in sorted(_PROTOCOLS.glob("*.yaml"))}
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


def _read(file: Path) -> dict[str, Any]:
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
