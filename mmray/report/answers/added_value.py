"""The question whether a block adds to the clinical data."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.stats.significance import LEVEL


def added_value(task: TaskView) -> Iterator[Answer]:
    table, question = task["added_value"], "Does {} add to the clinical data?"
    score = task.outcome.title
    if table.empty:
        why = "That takes a clinical block, evaluated both alone and with another block."
        yield Answer(question.format("metabolomics"), "Not tested.", why)
    for row in table.itertuples():
        if task.no_claim:
            yield Answer(question.format(row.block), "Cannot tell.", "", "caution")
            continue
        if pd.isna(row.q_value):
            verdict = "Not tested."
        elif row.q_value > LEVEL:
            verdict = "Not shown."
        elif pd.isna(row.ci_low):
            verdict = f"In information. The gain in {score} was not measured."
        else:
            verdict = "Yes." if row.ci_low > 0 else f"In information, but not clearly in {score}."
        tone: Literal["yes", "plain"] = "yes" if row.q_value <= LEVEL else "plain"
        yield Answer(question.format(row.block), verdict, row.conclusion, tone, ["differences"])
