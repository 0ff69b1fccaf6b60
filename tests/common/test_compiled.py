import importlib
import re
import sys
from pathlib import Path

import numba
import pytest

import mmray

OUTER = """
from mmray.common.compiled import njit
from kernels.middle import middle
from kernels.numbers import OFFSET

@njit(cache=True)
def outer(x):
    return middle(x) + OFFSET
"""
STEP = "from numba import njit\n{}\n@njit\ndef {}(x):\n    return {}\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "outer.py").write_text(OUTER)
    (folder / "middle.py").write_text(
        STEP.format("from kernels.inner import inner", "middle", "inner(x)")
    )
    (folder / "inner.py").write_text(STEP.format("", "inner", "2 * x"))
    (folder / "numbers.py").write_text("OFFSET = 0")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return folder


def imported_anew():
    for name in [name for name in sys.modules if name.partition(".")[0] == "kernels"]:
        del sys.modules[name]
    return importlib.import_module("kernels.outer").outer


def test_the_cache_is_used_until_something_that_the_kernel_calls_changes(package):
    assert imported_anew()(1) == 2
    again = imported_anew()
    assert again(1) == 2 and again.stats.cache_hits
    (package / "inner.py").write_text(STEP.format("", "inner", "3 * x"))
    assert imported_anew()(1) == 3
    (package / "numbers.py").write_text("OFFSET = 5")
    assert imported_anew()(1) == 8


def test_a_kernel_works_where_no_cache_can_be_written(package, monkeypatch):
    (package / "__pycache__").touch()  # A file in each folder's place stops even the superuser.
    monkeypatch.setenv("XDG_CACHE_HOME", str(package / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert imported_anew()(1) == 2


def test_no_kernel_is_cached_by_numba_alone():
    direct = r"numba\.njit\(.*cache|from numba import .*njit(?s:.*)cache=True"
    files = Path(mmray.__path__[0]).rglob("*.py")
    assert [file.name for file in files if re.search(direct, file.read_text())] == ["compiled.py"]
