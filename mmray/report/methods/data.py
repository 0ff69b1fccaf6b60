"""The samples and their splits, in words."""

from collections.abc import Iterator

from mmray.common.findings import BATCH_CONFOUNDED, GROUPS_PARTED
from mmray.common.names import counted
from mmray.report.describing import task_size
from mmray.report.task import TaskView
from mmray.report.wording import joined


def data_text(task: TaskView) -> Iterator[str]:
    yield f"We analysed {task_size(task)}"
    if task.case:
        yield f"The case class was {task.case}."
    if "set_aside" in task:
        reasons = (f"{why}: {n:,}" for why, n in task["set_aside"]["reason"].value_counts().items())
        yield f"We set aside {counted(len(task['set_aside']), 'input row')} ({'; '.join(reasons)})."
    if "group" in task["samples"]:
        subjects = task["samples"]["group"].nunique()
        yield f"The samples came from {subjects:,} subjects or groups."
    quality = task.study["cohorts"][task.cohort].get("quality", {})
    if quality.get("correct_drift"):
        yield (
            "Signal drift was corrected by local regression on the quality-control samples "
            "(Dunn et al. 2011)."
        )
    if rsd := quality.get("max_qc_rsd"):
        yield f"Features with a relative SD above {rsd:.0%} in quality controls were removed."
    if ratio := quality.get("min_blank_ratio"):
        yield f"Values under {ratio:g} times the blanks' mean were taken as not detected."


def design_text(task: TaskView) -> Iterator[str]:
    splits = task.study["splits"]
    count = task["splits"]["split"].nunique() if "splits" in task else splits["repeats"]
    test = 100 * splits["test_size"]
    shares = f"{100 - test:.3g}/{test:.3g}"
    repeated = f", repeated {splits['repeats']} times" if splits["repeats"] > 1 else ""
    # A small class allows fewer folds than were asked for.
    folds = count // max(splits["repeats"], 1) if "splits" in task else splits["folds"]
    design = {
        "given": counted(count, "predefined training/test split"),
        "holdout": counted(count, f"stratified random {shares} training/test split"),
        "kfold": f"stratified {folds}-fold cross-validation{repeated}",
        "by_batch": f"leaving out each of {count} batches in turn",
        "external": f"training on other batches and testing on {joined(splits['test_batches'])}",
        "kennard_stone": f"one {shares} Kennard-Stone split of each class (Kennard and Stone 1969)",
    }[task.design]
    if strata := task.words.strata:
        design += f" (with {strata} as strata)" * design.count("stratified")
    if task.modalities:
        yield f"Prediction models were evaluated on {joined(task.modalities, 20)} data."
    yield f"Performance was estimated by {design}, the same for every model and modality."
    if "group" in task["samples"] and not len(task.rows("findings", code=GROUPS_PARTED)):
        yield "The samples of one subject or group always stayed on one side of a split."
    for factor in task.rows("findings", code=BATCH_CONFOUNDED).get("subject", ()):
        yield (
            f"As the outcome was related to {factor}, all scores and tests compared only samples "
            "that were alike in that."
        )
    if task.outcome.kind == "classes" and not task.case:
        yield "Each class was scored against the rest, and macro means are reported."
