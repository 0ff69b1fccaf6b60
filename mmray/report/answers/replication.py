"""The questions whether the model travels to other cohorts, and which findings replicate."""

from collections.abc import Iterator

import pandas as pd

from mmray.outcomes.outcome import Outcome
from mmray.report.answers.answer import Answer
from mmray.report.replicates import replicates
from mmray.report.task import TaskView
from mmray.report.wording import decimal, estimate, joined

_YES, _WEAKLY, _UNSURE, _UNTESTED = "Yes", "Only weakly", "Not shown", "Cannot tell"


def replication(task: TaskView) -> Iterator[Answer]:
    if "transfer" in task:
        yield _travels(task)
        yield _replicated(task)


def _travels(task: TaskView) -> Answer:
    rows, transfer = task["transfer"], task.once(replicates).transfer
    rows = rows[rows["tested_on"] != task.cohort].set_index("tested_on")
    own = transfer[transfer["trained_on"] == transfer["tested_on"]].set_index("tested_on")
    grades = {name: _grade(row, task.outcome) for name, row in rows.iterrows()}
    sentences = []
    for name, row in rows.iterrows():
        if grades[name] == _UNTESTED:
            sentences.append(f"It was not judged in {name}: {row['note']}.")
            continue
        at_home, score = own["score"][name], estimate(*row[["score", "ci_low", "ci_high"]])
        beside = f", where a model of its own has {decimal(at_home)}" * bool(pd.notna(at_home))
        sentences.append(
            f"In {name} its {task.outcome.title} is {score} on {row['features']:,} shared "
            f"metabolites{beside}."
        )
    kinds = set(grades.values())
    if kinds != {_UNTESTED}:
        model = task.title(rows["model"].iloc[0])
        sentences.insert(0, f"{model} was trained on {task.cohort} alone.")
    verdict = f"{grades[rows.index[0]]}."
    if len(kinds) > 1:
        reached = [name for name, grade in grades.items() if grade in (_YES, _WEAKLY)]
        verdict = f"Only to {joined(reached)}." if reached else f"{_UNSURE}."
        verdict = "Yes, in part weakly." if len(reached) == len(rows) else verdict
    elif kinds == {_YES} and (rows["ci_high"] < own["ci_low"][rows.index]).any():
        verdict = "Yes, though less well than their own."
    question = f"Does the model travel to {joined(rows.index)}?"
    detail, see = " ".join(sentences), ["transfer_matrix"]
    return Answer(question, verdict, detail, "yes" if kinds == {_YES} else "caution", see)


def _grade(row: pd.Series, outcome: Outcome) -> str:
    if row["note"]:
        return _UNTESTED
    if row["ci_low"] > outcome.chance:
        return _YES if row["ci_low"] >= outcome.clear else _WEAKLY
    if row["ci_high"] >= outcome.useful:
        return _UNSURE
    return "Hardly" if row["score"] >= outcome.clear else "No"


def _replicated(task: TaskView) -> Answer:
    question, table = "Which metabolites replicate?", task.once(replicates).effects
    tested = table.dropna(subset="q_value") if len(table) else table
    if tested.empty:
        why = "That takes two independent cohorts that share metabolites and allow a claim."
        return Answer(question, "Not tested.", why, "caution")
    held, count = (
        tested[tested["replicated"]].drop_duplicates("feature"),
        tested["feature"].nunique(),
    )
    rule = "the same direction in at least two cohorts, at a false discovery rate of 5%"
    see = ["replication_forest", "replication_table"]
    if held.empty:
        return Answer(question, f"None of {count:,} shared.", f"None shows {rule}.", see=see)
    words = held["feature"]
    if len(task.outcome.contrasts) == 1:
        words = words + held["estimate"].gt(0).map({True: " (higher)", False: " (lower)"})
    verdict = f"{len(held):,} of {count:,} shared."
    return Answer(question, verdict, f"With {rule}: {joined(words, 6)}.", "yes", see)
