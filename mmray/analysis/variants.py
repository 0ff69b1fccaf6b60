"""Variants of a model, each compared with the last: for panels and the learning curve."""

from collections.abc import Iterator

import pandas as pd

from mmray.analysis.run import Result, TaskRun
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.intervals import difference, interval


def against_the_last(run: TaskRun, purpose: str) -> Iterator[tuple[list[Result], pd.DataFrame]]:
    """Yield each modality's variants, and a table of their scores and differences to the last.

    A variant whose every fit failed is left out, and so is a modality whose last one did.
    """
    every = run.results(purpose)
    columns = ["modality", "model", run.outcome.headline, "ci_low", "ci_high"]
    columns += ["difference", "difference_low", "difference_high"]
    for modality in dict.fromkeys(result.series.modality for result in every):
        pairs = [(r, run.estimate([r])) for r in every if r.series.modality == modality]
        if (last := pairs[-1][1]) is None:
            continue
        results, rows = [], []
        for result, estimate in pairs:
            if estimate is None:
                continue
            own, gap = (
                interval(estimate, run.resampling),
                difference(estimate, last, run.resampling)[0],
            )
            values = [part[HEADLINE] for part in own]
            values += [0.0 if estimate is last else part[HEADLINE] for part in gap]
            results.append(result)
            rows.append([modality, result.series.model, *values])
        yield results, pd.DataFrame(rows, columns=columns)
