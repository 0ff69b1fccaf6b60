"""What panels and the learning curve share: variants of a model, each held against the last."""

from collections.abc import Iterator

import pandas as pd

from mmray.analysis.run import Result, TaskRun
from mmray.outcomes.class_metrics import AUC
from mmray.stats.intervals import difference, interval

_COLUMNS = [
    *("modality", "model", "auc", "ci_low", "ci_high"),
    *("difference", "difference_low", "difference_high"),
]


def against_the_last(run: TaskRun, purpose: str) -> Iterator[tuple[list[Result], pd.DataFrame]]:
    """For each modality, its variants and a row for each: the AUC and its difference to the last's.

    A variant whose every fit failed is left out, and so is a modality whose last one did.
    """
    every = run.results(purpose)
    for modality in dict.fromkeys(result.series.modality for result in every):
        pairs = [(r, run.estimate([r])) for r in every if r.series.modality == modality]
        if (last := pairs[-1][1]) is None:
            continue
        results, rows = [], []
        for result, estimate in pairs:
            if estimate is None:
                continue
            own, gap = interval(estimate, run.design), difference(estimate, last, run.design)[0]
            values = [part[AUC] for part in own]
            values += [0.0 if estimate is last else part[AUC] for part in gap]
            results.append(result)
            rows.append([modality, result.series.model, *values])
        yield results, pd.DataFrame(rows, columns=_COLUMNS)
