"""Objects named by import path, so that a study is checked without loading what it names."""

import gc
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any


@cache
def resolve(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def preload(paths: Iterable[str]) -> None:
    """For a process of mmray's own. What is loaded stays, so the garbage collector can skip it."""
    gc.disable()
    try:
        for path in paths:
            resolve(path)
    finally:
        gc.freeze()
        gc.enable()
