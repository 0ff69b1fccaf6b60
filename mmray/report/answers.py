"""The first screen: what a researcher asks of a run, answered in sentences with their numbers."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from mmray.common.names import counted
from mmray.report.cautions import cautions
from mmray.report.exhibits.sweep import sweep_answer
from mmray.report.task import TaskView, tasks
from mmray.report.wording import chance, decimal, estimate, joined
from mmray.stats.significance import LEVEL, SIGNAL
from mmray.store.saved_run import SavedRun

NOTHING = "Nothing found."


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


def answers(results: SavedRun) -> dict[tuple[str, str], list[Answer]]:
    """The answers for each cohort and task."""
    return {(task.cohort, task.name): task_answers(task) for task in tasks(results)}


def task_answers(task: TaskView) -> list[Answer]:
    if "summary" not in task or not task.best:
        return [_unscored(task), _distrust(task)]
    apart = _told_apart(task)
    found = apart.verdict != NOTHING
    return [apart, *_added(task), _model(task, found), _features(task, found), _distrust(task)]


def _unscored(task: TaskView) -> Answer:
    if task.study["sweep"]:
        words = sweep_answer(task)
        return Answer("Which settings work best?", "", words)
    return Answer(task.outcome.question, "Unknown.", "No model was scored.", "caution")


def _told_apart(task: TaskView) -> Answer:
    """Yes needs both the best model's corrected interval and its permutation test."""
    scored = task.rows("summary", metric=task.headline, **task.best).iloc[0]
    low, high = scored["ci_low"], scored["ci_high"]
    detail = (
        f"{_named(task, **task.best)} has a{'' if task.case else ' macro'} test AUC of "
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
        other = _named(task, row["modality"], row["model"])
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


def _added(task: TaskView) -> Iterator[Answer]:
    table, question = task["added_value"], "Does {} add to the clinical data?"
    if table.empty:
        why = "That takes a clinical block, evaluated both alone and with another block."
        yield Answer(question.format("metabolomics"), "Not tested.", why)
    for row in table.itertuples():
        if pd.isna(row.q_value):
            verdict = "Not tested."
        elif row.q_value > LEVEL:
            verdict = "Not shown."
        else:
            verdict = "Yes." if row.ci_low > 0 else "In information, but not clearly in AUC."
        tone: Literal["yes", "plain"] = "yes" if row.q_value <= LEVEL else "plain"
        yield Answer(question.format(row.block), verdict, row.conclusion, tone, ["differences"])


def _model(task: TaskView, found: bool) -> Answer:
    question = "Which model should I use?"
    if not found:
        return Answer(
            question, "None.", "None is shown to beat chance, so their order says little."
        )
    best, rivals = (task.best["modality"], task.best["model"]), _rivals(task)
    level = [rival for rival, row in rivals.items() if not row.p_value <= LEVEL]
    saved = [(final.modality, final.model) for final in task["final_model"].itertuples()]
    # A member that leads its ensemble by less than the noise has only been lucky.
    asked = [one for one in (best, *level) if one[1] in task.study["models"]]
    preferred = [*(final for final in saved if final in (best, *level)), *asked, best]
    modality, model = chosen = preferred[0]
    calls = task.rows("summary", modality=modality, model=model).set_index("metric")["mean"]
    detail = "Its AUC is {}, its sensitivity {} and its specificity {}.".format(
        *map(decimal, calls[[task.headline, "sensitivity", "specificity"]])
    )
    others = [rival for rival in dict.fromkeys([*asked, best, *level]) if rival != chosen]
    if models := [task.title(other) for data, other in others if data == best[0]]:
        detail += f" About as good on {best[0]} data: {joined(models, 6)}."
    if modalities := [data for data, _ in others if data != best[0]]:
        detail += f" {task.title(best[1])} is not clearly worse on {joined(modalities)} data."
    if rivals and all(row.q_value <= LEVEL for row in rivals.values()):
        detail += " It beats every model and modality that it was compared with."
    for final in saved:
        detail += f" {'It' if final == chosen else _named(task, *final)} is saved for new samples."
    if len(panel := task.rows("panels", modality=modality, smallest=True)):
        size, auc = panel[["features", task.headline]].iloc[0]
        detail += f" A panel of {counted(int(size), 'feature')} reaches {decimal(auc)}."
    see = ["score_intervals", "panel_curve"]
    return Answer(question, f"{_named(task, *chosen)}.", detail, "yes", see)


def _rivals(task: TaskView) -> dict[tuple[str, str], Any]:
    """Each comparison with the best modality and model, by the other one."""
    best, rivals = (task.best["modality"], task.best["model"]), {}
    for row in task.rows("comparisons", metric=task.headline).itertuples():
        a, b = (row.modality_a, row.model_a), (row.modality_b, row.model_b)
        if best in (a, b):
            rivals[b if a == best else a] = row
    return rivals


def _features(task: TaskView, found: bool) -> Answer:
    question, ranking, see = "Which features hold up?", task.ranking, ["rank_products", "changes"]
    if ranking.empty:
        return Answer(question, "Not tested.", "No model ranked the features.")
    if ranking["q_value"].isna().all():
        first = f" Ranked first: {joined(ranking['feature'][:5])}." if found else ""
        why = "That takes at least 19 permutations, and some feature ranks first even in noise."
        return Answer(question, "Not tested.", why + first, see=see)
    held = ranking["feature"][ranking["holds"]]
    if held.empty:
        why = "No feature stands out from permuted labels at a false discovery rate of 5%"
        return Answer(question, "None.", f"{why}, so read the rankings as guesses.", see=see)
    directions = task.directions if task.case else {}
    words = (f"{name} ({directions[name]})" if name in directions else name for name in held)
    detail = f"At a false discovery rate of 5%: {joined(words)}."
    if any(name in directions for name in held):
        detail += f" Directions are for {task.case}."
    if not found:
        detail += " As no model beats chance, take this as a lead at most."
    verdict = f"{len(held):,} of {len(ranking):,}."
    return Answer(question, verdict, detail, "yes" if found else "caution", see)


def _distrust(task: TaskView) -> Answer:
    warnings, reminder = cautions(task)
    if not warnings:
        return Answer("What should I distrust?", "No warning.", reminder, see=["findings"])
    verdict, rest = f"{counted(len(warnings), 'warning')}.", len(warnings) - 4
    points = warnings if rest < 2 else [*warnings[:4], f"{rest} more are among the findings."]
    return Answer("What should I distrust?", verdict, reminder, "caution", ["findings"], points)


def _named(task: TaskView, modality: str, model: str) -> str:
    return f"{task.title(model)} on {modality} data"
