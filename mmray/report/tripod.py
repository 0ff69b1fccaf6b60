"""The report's answers to the items of TRIPOD+AI (Collins et al. 2024, BMJ 385:e078378)."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from mmray.report.task import TaskView

LEFT_TO_AUTHORS = (
    "Only the authors can answer the rest: the title, abstract and aims (1 to 4), the setting and "
    "participants (5, 6), how the outcome and predictors were measured (8, 9b, 9c), the sample "
    "size (10), fairness (14), ethics, open science and involvement (17 to 19), the discussion "
    "(25 to 27), and any other item not listed. The numbers are those of the TRIPOD+AI statement "
    "(Collins and others, 2024)."
)


class Item(NamedTuple):
    """`see` names exhibits. An item that nothing answers is left out."""

    number: str
    topic: str
    in_methods: bool = False
    see: Sequence[str] = ()
    note: str = ""


def checklist(task: TaskView, shown: Container[str]) -> list[Item]:
    smote = any(recipe["smote"] for recipe in task.study["recipes"].values())
    as_sampled = task.outcome.kind == "classes" and not smote
    calibration = ["calibration", "horizon_calibration", "observed_predicted"]
    batches = ["train_test"] if task.design == "by_batch" else []
    saved = ", ".join(task["final_model"].get("file", []))
    items = [
        Item("7", "Preparing and checking the data", True, ["findings"]),
        Item("9a", "The predictors, and any selection", True, ["panel_features"]),
        Item("11", "Missing and omitted data", True, ["samples", "missing_values"]),
        Item("12a", "How the data were split", True),
        Item("12b", "Transforming the predictors", True),
        Item("12c", "Models, tuning and internal validation", True),
        Item("12d", "Allowing for clusters", bool(batches)),
        Item("12e", "Measures and comparisons", True, ["roc", *calibration, "decision_curves"]),
        Item("13", "Class imbalance", smote, note="No oversampling was used." * as_sampled),
        Item("15", "The model's output", see=[*calibration, "confusion", "kaplan_meier"]),
        Item("20a", "Flow of participants", see=["samples"]),
        Item("20b", "Their characteristics", see=["characteristics", "missing_values"]),
        Item("21", "Numbers in each analysis", note="tables/splits.csv" * ("splits" in task)),
        Item("22", "The model itself", see=["equation", "panel_members"], note=saved),
        Item("23a", "Performance, with intervals", see=["score_intervals", "subgroups"]),
        Item("23b", "Performance across clusters", see=batches),
    ]
    found = [item._replace(see=[name for name in item.see if name in shown]) for item in items]
    return [item for item in found if item.in_methods or item.see or item.note]
