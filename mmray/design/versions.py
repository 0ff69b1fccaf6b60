"""The versions of all code that decides a cell's result: mmray's, its libraries' and users' own."""

import hashlib
import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from mmray.common.imports import resolve

_PACKAGE = Path(__file__).parents[1]
_AFTER_THE_CELLS = {
    "analysis",
    "cli",
    "explain",
    "final",
    "report",
    "results.py",
    "runtime",
    "store",
}
_OF_CELLS = (
    *("numpy", "scipy", "numba", "scikit-learn", "imbalanced-learn"),
    *("xgboost", "xgboost-cpu", "shap", "tensorflow", "tensorflow-cpu"),
)


def versions() -> dict[str, str]:
    """Return the versions that a run records, and that every node of a cluster must have."""
    return cell_versions() | installed(["mmray", "ray", "pandas", "pyarrow"])


@cache
def cell_versions() -> dict[str, str]:
    """Return the versions of Python and the numerical libraries, and a hash of mmray's source."""
    files = sorted(_PACKAGE.rglob("*.py"))
    code = _hashed(f for f in files if f.relative_to(_PACKAGE).parts[0] not in _AFTER_THE_CELLS)
    return {"python": platform.python_version(), "code": code} | installed(_OF_CELLS)


def foreign_modules(settings: Any) -> Iterator[str]:
    """Yield the module of every estimator outside mmray that a recipe's settings name or hold."""
    if isinstance(settings, dict | list | tuple):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from foreign_modules(part)
    elif isinstance(settings, str):
        parts = settings.split(".")
        if len(parts) > 1 and parts[0] != "mmray" and all(map(str.isidentifier, parts)):
            with suppress(ImportError, AttributeError):  # Then it is no import path.
                yield from (".".join(parts[:-1]), resolve(settings).__module__)
    elif hasattr(settings, "get_params"):
        yield type(settings).__module__


def foreign_version(module: str) -> list[str]:
    """Return the version of a module's package, and a hash of its source with that of the user's
    other modules that it imports."""
    package = sys.modules[module.partition(".")[0]]
    files = {getattr(sys.modules[module], "__file__", None)}
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    own = [entry for entry in sys.path if not any(map(Path(entry).is_relative_to, libraries))]
    finder = ModuleFinder(own, excludes=["mmray"])
    with suppress(ImportError, AttributeError):  # An installed library is not on that path.
        finder.import_hook(module)
    files |= {getattr(found, "__file__", None) for found in finder.modules.values()}
    return [
        str(getattr(package, "__version__", "")),
        _hashed(map(Path, sorted(filter(None, files)))),
    ]


def installed(libraries: Iterable[str]) -> dict[str, str]:
    """Return the version of each of these libraries that is installed."""
    found = {}
    for library in libraries:
        with suppress(PackageNotFoundError):
            found[library.removesuffix("-cpu")] = version(library)
    return found


def _hashed(files: Iterable[Path]) -> str:
    sources = (file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:24]
