"""Objects named by import path, so that a study is checked without loading what it names."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


@cache
def resolve(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Pause the garbage collector, and exempt what is loaded meanwhile. For mmray's processes."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
