"""NumPy and SciPy, which numba calls, each bring their own threads for linear algebra. Code that
takes turns between the two is many times slower on several threads than on one."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401  Only libraries that are loaded can be limited.
from threadpoolctl import ThreadpoolController

_TOO_FEW_VALUES = 10_000
"""A table this small starts no threads, and the limit would cost as much as its fit."""


def one_thread(values: int) -> AbstractContextManager[object]:
    """Return a context that limits linear algebra to one thread, for a table of so many values."""
    return _libraries().limit(limits=1) if values > _TOO_FEW_VALUES else nullcontext()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
