"""A methods section, written from the settings that the run used and the tables that it made."""

from collections.abc import Iterator

from mmray.common.names import counted
from mmray.report.recipes import models_text, preprocessing_text
from mmray.report.task import TaskView
from mmray.report.wording import joined, metric_title
from mmray.stats.significance import SIGNAL

_SIGNAL_TEST = (
    "Each modality was tested for any relation to the outcome against {:,} permutations of the "
    "labels, within batches and by subject, with a statistic that pools ridge-regression, "
    "single-marker and interaction scores; the models were not refitted for this test."
)
_STATISTICS = {
    "comparisons": "Models and modalities were compared by paired differences on the same splits, "
    "with Benjamini-Hochberg correction.",
    "best_model": "The best model's AUC was corrected for its selection by bootstrapping the test "
    "predictions.",
    "features": "Features were ordered by the geometric mean of their importance ranks over the "
    "splits (the rank product).",
    "added_value": "The added value of a block over the clinical data was assessed by a "
    "conditional score test and by the paired gain in AUC.",
    "panels": "The features of reduced panels were selected anew within each training set.",
}
_LIBRARIES = {"python": "Python", "ray": "Ray", "numpy": "NumPy", "scipy": "SciPy"}
_LIBRARIES |= {"numba": "Numba", "scikit-learn": "scikit-learn", "tensorflow": "TensorFlow"}
_LIBRARIES |= {"xgboost": "XGBoost"}


def methods(task: TaskView) -> list[str]:
    models = _sweep(task) if "sweep_winner" in task else models_text(task)
    parts = [_data(task), _design(task), preprocessing_text(task), models]
    paragraphs = (" ".join(part) for part in [*parts, _statistics(task), _software(task)])
    return [paragraph for paragraph in paragraphs if paragraph]


def _data(task: TaskView) -> Iterator[str]:
    yield f"We analysed {task.size}"
    spec = task.study["cohorts"][task.cohort]
    if "set_aside" in task:
        reasons = (f"{why}: {n:,}" for why, n in task["set_aside"]["reason"].value_counts().items())
        yield f"We set aside {counted(len(task['set_aside']), 'input row')} ({'; '.join(reasons)})."
    if "group" in task["samples"]:
        subjects = counted(task["samples"]["group"].nunique(), "subject")
        yield f"The samples came from {subjects} or groups, none of which was split."
    quality = spec.get("quality", {})
    if quality.get("correct_drift"):
        yield "Signal drift was corrected by the quality-control samples."
    if rsd := quality.get("max_qc_rsd"):
        yield f"Features with a relative SD above {rsd:.0%} in quality controls were removed."
    if ratio := quality.get("min_blank_ratio"):
        yield f"Values under {ratio:g} times the blanks' mean were taken as not detected."
    if task.modalities:
        yield f"Models were evaluated on {joined(task.modalities)} data."
    if task.case:
        yield f"The case class was {task.case}."
    else:
        yield "Each class was scored against the rest, and macro means are reported."


def _design(task: TaskView) -> Iterator[str]:
    splits = task.study["splits"]
    count = task["splits"]["split"].nunique() if "splits" in task else splits["repeats"]
    test = 100 * splits["test_size"]
    shares = f"{100 - test:.3g}/{test:.3g}"
    repeated = f", repeated {splits['repeats']} times" if splits["repeats"] > 1 else ""
    design = {
        "given": counted(count, "predefined training/test split"),
        "holdout": counted(count, f"stratified random {shares} training/test split"),
        "kfold": f"stratified {splits['folds']}-fold cross-validation{repeated}",
        "by_batch": f"leaving out each of {count} batches in turn",
        "external": f"training on other batches and testing on {joined(splits['test_batches'])}",
        "kennard_stone": f"one {shares} Kennard-Stone split of each class",
    }[task.design]
    yield f"Performance was estimated by {design}, the same for every model and modality."
    yield (
        "Preprocessing, feature selection, oversampling and tuning, where used, were learned from "
        "the training samples of each split alone."
    )


def _sweep(task: TaskView) -> Iterator[str]:
    sweep, winner = task.study["sweep"], task["sweep_winner"].iloc[0]
    method = "Optuna" if sweep["method"] == "optuna" else f"{sweep['method']} search"
    method += " with successive halving" * bool(sweep["halving"])
    yield (
        f"We compared {counted(len(task['leaderboard']), 'configuration')} of "
        f"{task.title(sweep['model'])} by {metric_title(sweep['metric'])}, varying "
        f"{joined(sweep['space'], 30)} by {method}."
    )
    if winner["method"] == "held_out":
        yield f"The winner was scored on {winner['held_out']} samples that the sweep never used."
    else:
        yield "The winner's score was corrected for its selection by bootstrapping the predictions."


def _statistics(task: TaskView) -> Iterator[str]:
    if "summary" in task:
        method = task["summary"]["method"].iloc[0]
        yield f"Scores are means over the test sets, with 95% confidence intervals from a {method}."
    yield from (sentence for table, sentence in _STATISTICS.items() if table in task)
    if "permutation" in task:
        tested = task.titled(task["permutation"].dropna(subset="p_value"))
        if len(signal := tested[tested["null_mean"].isna()]):
            yield _SIGNAL_TEST.format(signal["permutations"].max())
        counts = tested.drop(signal.index).groupby("permutations")["model"].unique()
        each = "; ".join(f"{count:,} for {joined(models, 20)}" for count, models in counts.items())
        if each:
            yield f"Each permutation test repeated the whole procedure on permuted labels ({each})."
    if len(task.ranking) and task.ranking["q_value"].notna().any():
        rule = "both its importance and its own association with the label stood out from"
        if "test" in task.ranking and (task.ranking["test"] == SIGNAL).all():
            rule = "the models used it and its own association with the label stood out from"
        yield (
            f"A feature was called significant, at a false discovery rate of 5%, if {rule} "
            "permuted labels."
        )
    if prevalence := task.study["prevalence"]:
        yield f"Predictive values and net benefit assume a prevalence of {100 * prevalence:.3g}%."


def _software(task: TaskView) -> Iterator[str]:
    versions, study = task.results.versions, task.study
    unused = set() if "epochs" in task else {"tensorflow"}
    if "xgboost" not in repr([study["recipes"], study["sweep"]]).lower():
        unused.add("xgboost")
    used = [name for name in _LIBRARIES if name in versions and name not in unused]
    yield (
        f"The analysis used mmray {versions['mmray']} ({study['protocol']} protocol) with "
        f"{joined(f'{_LIBRARIES[name]} {versions[name]}' for name in used)}."
    )
    seeds = f"{'seeds' if len(study['seeds']) > 1 else 'seed'} {joined(study['seeds'], 100)}"
    drawn = task.design in ("holdout", "kfold")
    splits = f", and the splits were drawn with seed {study['splits']['seed']}" if drawn else ""
    yield f"Models were fitted with {seeds}{splits}."
