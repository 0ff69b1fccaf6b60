"""The type of a figure or a table of the report, and the decorator that makes one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from mmray.report.task import TaskView
from mmray.report.vega import Spec
from mmray.report.wording import metric_title

SECTIONS = {
    "cohort": "The cohort",
    "sweep": "The sweep",
    "performance": "Performance",
    "saved": "The saved model",
    "effects": "Metabolites",
    "pls": "PLS and OPLS",
    "features": "Features",
    "sets": "Pathways",
    "replication": "Replication",
    "ensembles": "Ensembles",
    "rules": "Rules",
    "chemometrics": "Chemometrics",
}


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

    @property
    def about(self) -> list[str]:
        """The columns that an exported figure, its file's name and its caption state, wherever
        the rows that are shown have one value in them."""
        telling = self.table.columns.intersection(["modality", "model", "metric"])
        return list(dict.fromkeys([*self.choose, *telling]))


Draw = Callable[[TaskView], Drawing | None]


@dataclass(frozen=True)
class Exhibit:
    name: str
    section: str
    title: str
    needs: Sequence[str]
    draw: Draw
    kinds: Sequence[str] = ()
    slow: bool = False

    def of(self, task: TaskView) -> Drawing | None:
        """None where the task has nothing of this kind to show."""
        if self.kinds and task.outcome.kind not in self.kinds:
            return None
        drawing = self.draw(task) if all(table in task for table in self.needs) else None
        if not drawing or not len(drawing.table):
            return None
        if drawing.spec and task.headline in drawing.table and "metric" not in drawing.table:
            return drawing._replace(table=drawing.table.assign(metric=metric_title(task.headline)))
        return drawing


def exhibit(
    section: str,
    title: str,
    needs: Iterable[str] = (),
    kinds: Sequence[str] = (),
    slow: bool = False,
) -> Callable[[Draw], Exhibit]:
    """Make a function an exhibit of its name, drawn for the tasks that have the tables `needs`
    and, if it names any `kinds`, one of those kinds of outcome. The default protocol's page leaves
    out a `slow` one, which can still be exported."""
    return lambda draw: Exhibit(draw.__name__, section, title, tuple(needs), draw, kinds, slow)
