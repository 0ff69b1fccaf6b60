"""One question with its answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mmray.report.task import TaskView


class Answer(NamedTuple):
    """`see` names the exhibits that bear the answer out."""

    question: str
    verdict: str
    detail: str = ""
    tone: Literal["yes", "plain", "caution"] = "plain"
    see: Sequence[str] = ()
    points: Sequence[str] = ()

    def __str__(self) -> str:
        line = f"{self.question} {self.verdict} {self.detail}".strip()
        return "\n  - ".join([line, *self.points])


def named(task: TaskView, modality: str, model: str) -> str:
    return f"{task.title(model)} on {modality} data"
