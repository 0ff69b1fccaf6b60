"""A new batch's QC rows and the training blanks, put to the use that they had in training."""

import numpy as np

from mmray.cohorts.columns.roles import QC
from mmray.cohorts.quality.controls import run_of
from mmray.cohorts.quality.correction import MIN_QC_FOR_DRIFT, corrected
from mmray.cohorts.samples.rows import Samples
from mmray.common.arrays import Array
from mmray.study.cohort import CohortSpec

WITHOUT_QC = (
    "the model needs values corrected for drift, and this batch has fewer than "
    f"{MIN_QC_FOR_DRIFT} pooled QC rows"
)


def drift_corrected(
    numbers: Array,
    reference: Array,
    columns: Array,
    owner: Samples,
    rows: Array,
    main: Samples,
    spec: CohortSpec,
) -> tuple[Array, Array]:
    """Return `numbers`, which are `rows` and `columns` of `owner`'s table, brought to the training
    QC `reference`; and which rows stay as they are, since their batch has too few QC rows."""
    qc_rows, left = np.flatnonzero(owner.reasons == QC), np.ones(len(rows), bool)
    if len(qc_rows) < MIN_QC_FOR_DRIFT:
        return numbers, left
    run = np.concatenate([rows, qc_rows])
    order, batches = run_of(owner, main, run, spec)
    levels = np.vstack([numbers, owner.table.grid[qc_rows, columns].numbers])
    is_qc = np.arange(len(run)) >= len(rows)
    for batch in set(batches):
        own = batches == batch
        if is_qc[own].sum() >= MIN_QC_FOR_DRIFT:
            levels[own] = corrected(levels[own], is_qc[own], order[own], batches[own], reference)[0]
            left[own[: len(rows)]] = False
    return levels[: len(rows)], left


def above_blanks(numbers: Array, floor: Array) -> Array:
    """Return `numbers`, with those under the training blanks' `floor` as below detection."""
    return np.where((numbers > 0) & (numbers < floor), 0.0, numbers)
