"""The declaration of an analysis: the tables that it reads and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

Build = Callable[..., dict[str, pd.DataFrame]]


class Analysis(NamedTuple):
    """`build` takes a `TaskRun` and, by name, each table that it `needs` (empty if the run has
    none). It returns some of those that it `gives`, and may add rows to `findings`. The tables
    that it `replaces` are left out of the results. It is skipped for an outcome that is not of its
    `kinds`, if it names any. One that is `early` reads no cell and no other table, so it runs
    while the models are fitted."""

    name: str
    build: Build
    gives: Sequence[str]
    needs: Sequence[str]
    replaces: Sequence[str]
    kinds: Sequence[str]
    early: bool


ANALYSES: dict[str, Analysis] = {}
"""Every analysis of the modules that `registry.py` imports, by name."""


def analysis(
    gives: Sequence[str],
    needs: Sequence[str] = (),
    replaces: Sequence[str] = (),
    kinds: Sequence[str] = (),
    early: bool = False,
) -> Callable[[Build], Analysis]:
    """Declare a function as the analysis that is named after its module."""

    def declared(build: Build) -> Analysis:
        name = build.__module__.rpartition(".")[2]
        ANALYSES[name] = Analysis(name, build, gives, needs, replaces, kinds, early)
        return ANALYSES[name]

    return declared
