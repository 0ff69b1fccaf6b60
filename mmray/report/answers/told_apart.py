"""The first question: whether any model predicts the outcome."""

import pandas as pd

from mmray.report.answers.answer import Answer, named
from mmray.report.task import TaskView
from mmray.report.wording import chance, estimate
from mmray.stats.significance import LEVEL, SIGNAL

NOTHING = "Nothing found."


def told_apart(task: TaskView) -> Answer:
    """Yes needs both the best model's corrected interval and its permutation test."""
    scored = task.rows("summary", metric=task.headline, **task.best).iloc[0]
    low, high = scored["ci_low"], scored["ci_high"]
    detail = (
        f"{named(task, **task.best)} has a{'' if task.case else ' macro'} test AUC of "
        f"{estimate(*scored[['mean', 'ci_low', 'ci_high']])}, where 0.5 is chance."
    )
    for best in task["best_model"].itertuples():
        if best.candidates > 1:
            low, fair = best.ci_low, estimate(best.corrected, best.ci_low, best.ci_high)
            detail += f" Allowing for it being the best of {best.candidates}, expect {fair}."
    tests = task.rows("permutation", metric=task.headline)
    runs = task.rows("permutation", metric=task.headline, **task.best).itertuples()
    own = [row for row in runs if pd.notna(row.p_value)]
    for row in own:
        tested = "Against"
        if getattr(row, "test", "") == SIGNAL:
            tested = "In a test of these data for any signal, against"
        detail += f" {tested} {row.permutations:,} label permutations, {chance(row.p_value)}."
    passed = tests[tests["q_value"] <= LEVEL] if len(tests) else tests
    if not own and len(passed):
        row = passed.loc[passed["observed"].idxmax()]
        other = named(task, row["modality"], row["model"])
        detail += f" {other} beats permuted labels ({chance(row['p_value'])})."
    elif not own:
        detail += " This model was not tested against permuted labels."
    question, see = task.outcome.question, ["heatmap", "permutations"]
    if low > task.outcome.chance and all(row.p_value <= LEVEL for row in own):
        if len(task.rows("findings", code="label_leak", level="warning")):
            return Answer(question, "Yes, but a column may give the label away.", detail, "caution")
        return Answer(
            question,
            "Yes." if low >= task.outcome.clear else "Yes, though weakly.",
            detail,
            "yes",
            see,
        )
    if low > task.outcome.chance or len(passed):
        return Answer(question, "Perhaps: the evidence is weak.", detail, "caution", see)
    if high >= task.outcome.useful:
        detail += " There are too few samples to rule out a real difference."
    return Answer(question, NOTHING, f"No model does clearly better than chance. {detail}", see=see)
