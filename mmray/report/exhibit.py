"""What a figure or a table of the report is, and the registry that finds them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import pandas as pd

from mmray.report.task import Task
from mmray.report.vega import Spec

SECTIONS = {
    "cohort": "The cohort",
    "sweep": "The sweep",
    "performance": "Performance",
    "features": "Features",
    "ensembles": "Ensembles",
    "rules": "Rules",
    "chemometrics": "Chemometrics",
}
MODULES = [
    "mmray.report.exhibits.cohort",
    "mmray.report.exhibits.pca",
    "mmray.report.exhibits.scores",
    "mmray.report.exhibits.predictions",
    "mmray.report.exhibits.training",
    "mmray.report.exhibits.features",
    "mmray.report.exhibits.samples",
    "mmray.report.exhibits.explanations",
    "mmray.report.exhibits.agreement",
    "mmray.report.exhibits.chemometrics",
    "mmray.report.exhibits.rules",
    "mmray.report.exhibits.ensembles",
    "mmray.report.exhibits.sweep",
]
"""Within a section, exhibits stand in this order, then in the order of their file."""


class Drawing(NamedTuple):
    """`table` is the data of `spec`; without a `spec` it is shown as it is.

    The column names must be fixed words, never a user's text. `caption` says how to read the
    figure. The reader picks one value of each column in `choose`, starting from the first row's,
    and the figure draws those rows alone.
    """

    table: pd.DataFrame
    spec: Spec | None
    caption: str
    choose: Sequence[str] = ()


Draw = Callable[[Task], Drawing | None]


@dataclass(frozen=True)
class Exhibit:
    name: str
    section: str
    title: str
    needs: Sequence[str]
    draw: Draw

    def of(self, task: Task) -> Drawing | None:
        """None where the task has nothing of this kind to show."""
        drawing = self.draw(task) if all(table in task for table in self.needs) else None
        return drawing if drawing and len(drawing.table) else None


def exhibit(section: str, title: str, needs: Iterable[str] = ()) -> Callable[[Draw], Exhibit]:
    """Make a function an exhibit of its name, drawn for the tasks that have the tables `needs`."""
    return lambda draw: Exhibit(draw.__name__, section, title, tuple(needs), draw)


def exhibits() -> dict[str, Exhibit]:
    members = (member for module in MODULES for member in vars(import_module(module)).values())
    found = [member for member in members if isinstance(member, Exhibit)]
    found.sort(key=lambda member: list(SECTIONS).index(member.section))
    return {member.name: member for member in found}


def drawings(task: Task) -> Iterator[tuple[Exhibit, Drawing]]:
    for member in exhibits().values():
        if drawing := member.of(task):
            yield member, drawing
