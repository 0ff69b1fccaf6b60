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


def is_rays(value: object, *classes: str) -> bool:
    """Return whether a value is of one of these classes of Ray, without importing Ray."""
    kinds = type(value).__mro__
    return any(kind.__name__ in classes and kind.__module__.startswith("ray.") for kind in kinds)
