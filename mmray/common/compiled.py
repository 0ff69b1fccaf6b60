"""numba's `njit`, with a cache that is never stale and never required."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np


def njit(*signature: Any, cache: bool = False, **options: Any) -> Any:
    """Compile as `numba.njit` does. With `cache`, a kernel is also compiled anew when a kernel or
    a constant that its module imports has changed, and works where no folder can be written."""
    if not cache:
        return numba.njit(*signature, **options)

    cached: dict[str, Any] = options | {"cache": True}

    def compiled(function: Callable[..., Any]) -> Any:
        # numba watches only the kernel's own file, but names the cache's files after the kernel.
        function.__qualname__ += f"_{_imports_hash(sys.modules[function.__module__])}"
        try:
            return numba.njit(*signature, **cached)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
            return numba.njit(*signature, **options)(function)

    return compiled


@cache
def _imports_hash(module: ModuleType) -> str:
    """Return a hash of the module's constants, and of the source of the compiled code that it
    imports from its own package, directly or not."""
    package, digest = module.__name__.partition(".")[0], hashlib.sha256()
    reached = [module]
    for one in reached:
        for value in list(vars(one).values()):
            if isinstance(value, int | float | np.ndarray):
                digest.update(repr(value).encode())
            home = value if isinstance(value, ModuleType) else _home(value)
            ours = home is not None and home.__name__.partition(".")[0] == package
            if home and ours and home not in reached and _compiles(home):
                reached.append(home)
                digest.update(Path(str(home.__file__)).read_bytes())
    return digest.hexdigest()[:8]


def _home(value: Any) -> ModuleType | None:
    return sys.modules.get(getattr(value, "__module__", "")) if callable(value) else None


def _compiles(module: ModuleType) -> bool:
    return any(type(value).__module__.startswith("numba.") for value in vars(module).values())
