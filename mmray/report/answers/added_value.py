"""The question whether a block adds to the clinical data."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.stats.significance import LEVEL


def added_value(task: TaskView) -> Iterator[Answer]:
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
