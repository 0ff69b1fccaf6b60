"""The colours of a task's modalities, blocks and classes, which are the same in every figure."""

from itertools import cycle

import pandas as pd

from mmray.report import style
from mmray.report.task import TaskView
from mmray.report.vega import Spec, coloured


def modality_colour(task: TaskView, field: str = "modality") -> Spec:
    """A modality has one colour in every task of the report."""
    scores = task.results.tables.get("scores", pd.DataFrame({"modality": []}))
    others = [name for name in scores["modality"].unique() if name not in style.MODALITIES]
    colours = style.MODALITIES | dict(zip(others, cycle(style.OTHER_MODALITIES)))
    return coloured(field, {name: colours[name] for name in task.modalities})


def block_colour(task: TaskView) -> Spec:
    """A block has its modality's colour, or a spare one if it was not scored alone."""
    scale = modality_colour(task)["scale"]
    taken = dict(zip(scale["domain"], scale["range"], strict=True))
    spare = cycle(style.OTHER_MODALITIES[::-1])
    return coloured("block", {block: taken.get(block) or next(spare) for block in task.blocks})


def class_colour(task: TaskView, field: str = "label") -> Spec:
    if task.outcome.kind != "classes":  # The groups are ordered.
        middle = [style.GREY] * (len(task.outcome.labels) - 2)
        hues = dict(zip(task.outcome.labels, [style.CONTROL, *middle, style.CASE], strict=True))
        return coloured(field, {name: hues[name] for name in task.classes})
    if task.case is None:
        return coloured(field, dict(zip(task.classes, cycle(style.CATEGORIES))))
    colours = dict.fromkeys(task.classes, style.CONTROL) | {task.case: style.CASE}
    return coloured(field, colours)
