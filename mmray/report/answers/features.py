"""The question which metabolites differ, and which of them the models rely on."""

from collections.abc import Iterator

import pandas as pd

from mmray.report.answers.answer import Answer
from mmray.report.differing import differing, relied_on, without_covariates
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.stats.significance import LEVEL, fdr

_LEAD = " As no model beats chance, take this as a lead at most."


def features(task: TaskView, found: bool) -> Answer:
    """`found` says whether a model beats chance."""
    question = task.words.metabolites_question if "effects" in task else "Which features hold up?"
    if task.no_claim:
        return Answer(question, "None can be claimed.", "See what to distrust.", "caution")
    if "effects" not in task:
        return _ranked(task, question, found)
    table, see = task.once(differing), ["feature_table", "volcano", "forest_plot"]
    if table["q_value"].isna().all():
        return Answer(question, "Not tested.", "The design leaves too few samples to test on.")
    held = table[table["differs"]]
    after = f", after adjusting for {joined(task.covariates)}" * bool(task.covariates)
    if lacking := without_covariates(task):
        after += f" in the {len(task['samples']) - lacking:,} samples with those data"
    sentences = [f"At a false discovery rate of 5%{after}{_named(task, held)}"]
    if task.covariates:
        sentences += _survivors(table)
    if "proportional_p_value" in held:
        sentences += _drifting(held)
    if found:
        sentences += _reliance(task, table)
    detail = " ".join(sentences)
    if held.empty:
        return Answer(question, "None.", detail, see=see)
    verdict = f"{len(held):,} of {len(table):,}."
    return Answer(
        question, verdict, detail + _LEAD * (not found), "yes" if found else "caution", see
    )


def _named(task: TaskView, held: pd.DataFrame) -> str:
    if held.empty:
        return ", no metabolite stands out by itself."
    if len(task.outcome.contrasts) > 1:
        return f": {joined(held.index, 6)}."
    words = joined(
        (f"{name} ({way})" if pd.notna(way) else name for name, way in held["direction"].items()), 6
    )
    return f": {words}. Directions are for {task.words.higher_in}."


def _survivors(table: pd.DataFrame) -> Iterator[str]:
    before, after = table["differs_unadjusted"], table["differs"]
    if before.any():
        kept, new = (before & after).sum(), (after & ~before).sum()
        more = f", and {new:,} more {'appears' if new == 1 else 'appear'} with it" * bool(new)
        survive = {0: "none survives", 1: "1 survives"}.get(kept, f"{kept:,} survive")
        yield f"Of {before.sum():,} found without adjustment, {survive} it{more}."
    elif after.any():
        yield "None is found without adjustment."


def _drifting(held: pd.DataFrame) -> Iterator[str]:
    if len(names := held.index[fdr(held["proportional_p_value"].to_numpy()) <= LEVEL]):
        yield f"The hazard ratio changes over time for {joined(names, 4)}."


def _reliance(task: TaskView, table: pd.DataFrame) -> Iterator[str]:
    if task.ranking.empty or task.ranking["q_value"].isna().all():
        return
    used, held = relied_on(task), table.index[table["differs"]]
    among = [name for name in used if name in held]
    if among:
        which = "them all" if len(among) == len(held) > 1 else joined(among, 5)
        which = f"{len(among)} of them: {which}" if 1 < len(among) < len(held) else which
        yield f"The models rely on {which}."
    elif len(held):
        yield "The models rely on no single one of them in most fits."
    if others := [name for name in used if name not in held]:
        who = "They also" if among else "They" if len(held) else "The models"
        why = ": a metabolite can help to predict without being a finding by itself"
        yield f"{who} rely on {joined(others, 5)}{why * bool(table.index.isin(others).any())}."


def _ranked(task: TaskView, question: str, found: bool) -> Answer:
    """Answer from the models' rankings, where no metabolite's effect was estimated."""
    ranking, see = task.ranking, ["rank_products"]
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
    directions = _directions(task) if task.case else {}
    words = (f"{name} ({directions[name]})" if name in directions else name for name in held)
    detail = "The models use these, and they stand out from permuted labels at a false discovery "
    detail += f"rate of 5%: {joined(words)}."
    if any(name in directions for name in held):
        detail += f" Directions are for {task.case}."
    verdict = f"{len(held):,} of {len(ranking):,}."
    return Answer(
        question, verdict, detail + _LEAD * (not found), "yes" if found else "caution", see
    )


def _directions(task: TaskView) -> dict[str, str]:
    """Return `higher` or `lower` for each number whose level differs between two classes."""
    tests = task.rows("descriptive", test="mann_whitney")
    found = tests[tests["p_value"] <= LEVEL] if len(tests) else tests
    return {test.feature: test.direction for test in found.itertuples()}
