"""The first question: whether any model predicts the outcome."""

import pandas as pd

from mmray.common.findings import (
    DILUTION_ONLY,
    GROUPS_PARTED,
    MAY_BE_TECHNICAL,
    NEIGHBOURS_ALIKE,
    Finding,
)
from mmray.report.answers.answer import Answer, named
from mmray.report.task import TaskView
from mmray.report.wording import chance, decimal, estimate, joined
from mmray.stats.significance import LEVEL, SIGNAL

NOTHING, CANNOT_TELL = "Nothing found.", "Cannot tell."
_SEE = ["heatmap", "permutations"]


def told_apart(task: TaskView) -> Answer:
    """Yes needs both the recommended model's corrected interval and its permutation test."""
    outcome, question = task.outcome, task.words.question
    if task.no_claim:
        return _no_claim(task, task.no_claim)
    detail, low, high = _score(task)
    tested, own_p, another_passed = _tests(task)
    detail += tested
    beats_labels = all(p <= LEVEL for p in own_p)
    # Splits that part a person's rows raise the scores even of noise, so only the test counts.
    parted = bool(len(task.rows("findings", code=GROUPS_PARTED)))
    if parted and not (own_p and beats_labels):
        why = "The given splits put rows of one group on both sides, so the scores prove nothing."
        return Answer(question, NOTHING if own_p else CANNOT_TELL, f"{why} {detail}", "caution")
    if low > outcome.chance and beats_labels:
        return _yes(task, detail, low, parted)
    if ordered := _in_order(task):
        return _yes(task, detail + ordered, low, parted)
    if low > outcome.chance or another_passed:
        return Answer(question, "Perhaps: the evidence is weak.", detail, "caution", _SEE)
    if high >= outcome.useful:
        detail += " There are too few samples to rule out a real difference."
    return Answer(
        question, NOTHING, f"No model does clearly better than chance. {detail}", see=_SEE
    )


def _no_claim(task: TaskView, why: Finding) -> Answer:
    verdict = "Only in overall level." if why.code == DILUTION_ONLY else CANNOT_TELL
    return Answer(task.words.question, verdict, why.message, "caution", ["findings"])


def _yes(task: TaskView, detail: str, low: float, parted: bool) -> Answer:
    question, pairs = task.words.question, task["class_pairs"]
    detail += _pairs(task, pairs)
    if len(doubted := task.rows("findings", code=MAY_BE_TECHNICAL)):
        verdict = f"Yes, unless {doubted['subject'].iloc[0]!r} is technical."
    elif len(task.rows("findings", code="label_leak", level="warning")):
        verdict = "Yes, but a column may give the label away."
    elif parted:
        verdict = "Yes, but the given splits bias the scores."
    elif len(pairs) and not pairs["told_apart"].all():
        verdict = "Yes, but not every pair."
    elif len(task.rows("findings", code=NEIGHBOURS_ALIKE)):
        verdict = "Yes, unless neighbouring rows are repeats or were run together."
    else:
        verdict = "Yes." if low >= task.outcome.clear else "Yes, though weakly."
        return Answer(question, verdict, detail, "yes", _SEE)
    return Answer(question, verdict, detail, "caution", _SEE)


def _score(task: TaskView) -> tuple[str, float, float]:
    """Return the sentences on the recommended model's score, and its interval."""
    scored = task.rows("summary", metric=task.headline, **task.best).iloc[0]
    low, high = scored["ci_low"], scored["ci_high"]
    macro = "macro " * (len(task.outcome.contrasts) > 2)
    judged = task.rows("findings", code="batch_confounded")
    within = "".join(f" within {subject}" for subject in judged.get("subject", []))
    detail = (
        f"{named(task, **task.best)} has a {macro}test {task.outcome.title}{within} of "
        f"{estimate(*scored[['mean', 'ci_low', 'ci_high']])}, where {task.outcome.chance:g} is "
        "chance."
    )
    for best in task["best_model"].itertuples():
        if best.candidates > 1:
            low, fair = best.ci_low, estimate(best.corrected, best.ci_low, best.ci_high)
            detail += f" Allowing for it being the best of {best.candidates}, expect {fair}."
    return detail, low, high


def _in_order(task: TaskView) -> str:
    """Return a sentence if a regressor clearly puts the samples in order. That is all that an AUC
    asks, whereas R² also needs the right scale and is at the mercy of outliers."""
    scores = task.rows("summary", **task.best).set_index("metric")[["mean", "ci_low", "ci_high"]]
    if "spearman" not in scores.index or not scores["mean"][task.headline] > task.outcome.chance:
        return ""
    tests = task.rows("permutation", metric=task.headline, **task.best)
    if tests.empty or not (tests["q_value"] <= LEVEL).all():
        return ""
    mean, low, high = scores.loc["spearman"]
    said = (
        f" Its predictions have a rank correlation of {estimate(mean, low, high)} with the values."
    )
    return said if low > 0 else ""


def _tests(task: TaskView) -> tuple[str, list[float], bool]:
    """Return the sentences on permutations, the model's p-values, and whether any model passed."""
    detail, tests = "", task.rows("permutation", metric=task.headline)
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
    return detail, [row.p_value for row in own], bool(len(passed))


def _pairs(task: TaskView, pairs: pd.DataFrame) -> str:
    said = ""
    for apart, lead in ((True, "Told apart"), (False, "Not told apart")) if len(pairs) else ():
        words = [
            f"{row['class_a']} from {row['class_b']}"
            + f" ({decimal(row[task.headline])})" * bool(pd.notna(row[task.headline]))
            for _, row in pairs[pairs["told_apart"] == apart].iterrows()
        ]
        said += f" {lead}: {joined(words, 10)}." * bool(words)
    return said
