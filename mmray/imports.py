"""Objects named by import path, so that a study is checked without loading what it names."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def resolve(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)
