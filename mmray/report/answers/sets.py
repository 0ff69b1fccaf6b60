"""The question which pathways and classes of metabolites move."""

from collections.abc import Iterator

import pandas as pd

from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.report.wording import joined

_QUESTION = "Which pathways or classes move?"
_NAMED = 3


def sets(task: TaskView) -> Iterator[Answer]:
    if "set_matches" not in task:
        return
    table, matches = task["sets"], task["set_matches"]
    if task.no_claim:
        yield Answer(_QUESTION, "None can be claimed.", "See what to distrust.", "caution")
    elif table.empty:
        known = matches[["compound", "lipid_class"]].notna().any(axis=1) | (matches["sets"] > 0)
        why = f"Too few features match a set ({known.sum():,} of {len(matches):,} are known)."
        yield Answer(_QUESTION, "Not tested.", why, see=["set_matches"])
    else:
        covered = f"{(matches['sets'] > 0).sum():,} of the {len(matches):,} metabolites"
        moved, see = table[table["moves"]], ["set_scores", "set_members"]
        if moved.empty:
            why = f"No set passes a false discovery rate of 5%; the sets hold {covered}."
            yield Answer(_QUESTION, f"None of {len(table):,}.", why, see=see)
        else:
            detail = f"{_named(task, moved)}; the sets hold {covered}."
            yield Answer(_QUESTION, f"{len(moved):,} of {len(table):,}.", detail, "yes", see)


def _named(task: TaskView, moved: pd.DataFrame) -> str:
    ahead = moved[moved["stands_out"]]
    several = len(task.outcome.contrasts) > 1
    words, said = [], False
    for row in (ahead if len(ahead) else moved).itertuples():
        way = row.direction
        if way != "mixed" and (several or not said):
            where = row.contrast if several else task.words.higher_in
            way, said = f"{way} for {where}", True
        words.append(f"{row.set} ({way})")
    listed, rest = joined(words[:_NAMED]), "more than the other metabolites"
    if len(ahead) > _NAMED:
        return f"Of these, {len(ahead):,} move {rest}, led by {listed}"
    if len(ahead):
        return f"{listed} move{'s' * (len(ahead) == 1)} {rest}"
    if len(moved) == 1:
        return f"{listed} moves, but not clearly {rest}"
    return f"They are led by {listed}, but none moves clearly {rest}"
