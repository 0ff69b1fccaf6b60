"""The declaration of an analysis: the tables that it reads and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

Build = Callable[..., dict[str, pd.DataFrame]]


class Analysis(NamedTuple):
    """`build` takes a `TaskRun` and, by name, each table that it `needs` (empty if the run has
    none). It returns some of those that it `gives`, and may add rows to `findings`. The tables
    that it `replaces` are left out of the results. It is skipped for an outcome that is not of its
    `kinds`, if it names any."""

    name: str
    build: Build
    gives: Sequence[str]
    needs: Sequence[str]
    replaces: Sequence[str]
    kinds: Sequence[str]


def analysis(
    gives: Sequence[str],
    needs: Sequence[str] = (),
    replaces: Sequence[str] = (),
    kinds: Sequence[str] = (),
) -> Callable[[Build], Analysis]:
    """Turn a function into the analysis that is named after its module."""
    return lambda build: Analysis(
        build.__module__.rpartition(".")[2], build, gives, needs, replaces, kinds
    )
