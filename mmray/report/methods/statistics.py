"""The intervals and tests of the models, in words."""

from collections.abc import Iterator

from mmray.outcomes.survival import Survival
from mmray.report.describing import permuted_within
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.stats.significance import SIGNAL

_SIGNAL_TEST = (
    "Each modality was tested for any relation to the outcome against {:,} permutations of the "
    "outcome{}, with a statistic that pools ridge-regression, single-marker and interaction "
    "scores; the models were not refitted for this test."
)
# The sentence for each table that a run may have.
_STATISTICS = {
    "comparisons": "Models and modalities were compared by paired differences on the same splits, "
    "with control of the false discovery rate (Benjamini and Hochberg 1995).",
    "features": "Features were ordered by the geometric mean of their importance ranks over the "
    "splits, the rank product (Breitling et al. 2004).",
    "added_value": "The added value of a block over the clinical data was assessed by a "
    "conditional score test and by the paired gain in {metric}.",
    "panels": "Panels of few features were evaluated with {model}, and their features were "
    "selected anew within each training set.",
    "learning_curve": "A learning curve came from refitting {model} on parts of each training set.",
}
_TESTS = {
    ("mann_whitney", False): "the Mann-Whitney test",
    ("mann_whitney", True): "Wilcoxon's signed-rank test",
    ("t", False): "Welch's t test",
    ("t", True): "the paired t test",
    ("chi_squared", False): "Pearson's chi-squared test",
    ("chi_squared", True): "McNemar's test",
}


def named_test(test: str, paired: bool) -> str:
    """Return the name of the test behind a row of `descriptive`."""
    return _TESTS.get((test, bool(paired)), test)


def statistics_text(task: TaskView) -> Iterator[str]:
    if "summary" in task:
        method = task["summary"]["method"].iloc[0]
        yield f"The primary measure of performance was the {task.outcome.title}."
        yield f"Scores are means over the test sets, with 95% confidence intervals from a {method}."
    if isinstance(outcome := task.outcome, Survival):
        yield (
            "The C-index was Harrell's (Harrell et al. 1982). Uno's C (Uno et al. "
            f"2011), the time-dependent AUC and the Brier score were taken at {outcome.time} = "
            f"{outcome.horizon:g}, with inverse probability of censoring weights."
        )
    for best in task["best_model"].itertuples():
        if best.candidates > 1:
            yield (
                f"The recommended model was picked among {best.candidates} pairs of a model and a "
                "modality, and its "
                f"{task.outcome.title} was corrected for that by bootstrapping the test "
                "predictions (Tsamardinos et al. 2018)."
            )
    for table, sentence in _STATISTICS.items():
        if table in task:
            models = map(task.title, dict.fromkeys(task[table].get("model", ())))
            yield sentence.format(metric=task.outcome.title, model=joined(models))
    if "permutation" in task:
        yield from _permutations(task)
    if len(task.ranking) and task.ranking["q_value"].notna().any():
        yield from _reliance(task)
    if "descriptive" in task:
        tests = task["descriptive"][["test", "paired"]].drop_duplicates().to_numpy()
        names = joined(named_test(*test) for test in tests)
        yield f"Unadjusted descriptive comparisons used {names}."
    for final in task["final_model"].itertuples():
        yield (
            f"The final model, {task.title(final.model)} on {final.modality} data, was refitted on "
            "all samples."
        )
    if prevalence := task.study["prevalence"]:
        yield f"Predictive values and net benefit assume a prevalence of {100 * prevalence:.3g}%."


def _permutations(task: TaskView) -> Iterator[str]:
    tested = task.titled(task["permutation"].dropna(subset="p_value"))
    if len(signal := tested[tested["null_mean"].isna()]):
        yield _SIGNAL_TEST.format(signal["permutations"].max(), permuted_within(task))
    counts = tested.drop(signal.index).groupby("permutations")["model"].unique()
    if each := "; ".join(f"{n:,} for {joined(models, 20)}" for n, models in counts.items()):
        yield f"Each permutation test repeated the whole procedure on permuted outcomes ({each})."


def _reliance(task: TaskView) -> Iterator[str]:
    rule = "both its importance and its own association with the outcome"
    if "test" in task.ranking and (task.ranking["test"] == SIGNAL).all():
        rule = "its own association with the outcome"
    yield (
        "The models were said to rely on a feature if it was among the first "
        f"{task.top_features} in at least half of the fits, and {rule} stood out from "
        "permutations at a false discovery rate of 5%."
    )
