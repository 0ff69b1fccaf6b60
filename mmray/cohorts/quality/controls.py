"""Selection of a block's QC and blank rows, with their place in the run."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from mmray.cohorts.columns.design import batches_of
from mmray.cohorts.columns.features import Features
from mmray.cohorts.columns.roles import BLANK, QC
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.descriptions import BLANK_LEVEL, QC_LEVEL
from mmray.cohorts.quality import correction
from mmray.cohorts.samples.ids import partners
from mmray.cohorts.samples.rows import Samples
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import listed
from mmray.study.cohort import CohortSpec

_NEEDS = {
    "correct_drift": ("drift_corrected", f"{correction.MIN_QC_FOR_DRIFT} pooled QC rows"),
    "max_qc_rsd": ("qc_filter", f"{correction.MIN_QC} pooled QC rows"),
    "min_blank_ratio": ("blank_filter", "blank rows"),
}


def put_to_use(
    block: Features,
    features: pd.DataFrame,
    columns: Array,
    owner: Samples,
    rows: Array,
    main: Samples,
    spec: CohortSpec,
) -> pd.DataFrame:
    """`features`, which are `rows` and `columns` of `owner`'s table, corrected and filtered."""
    qc_rows, blank_rows = (np.flatnonzero(owner.reasons == role) for role in (QC, BLANK))
    if not qc_rows.size and not blank_rows.size:
        return features
    qc, blanks = (owner.table.grid[own, columns].numbers for own in (qc_rows, blank_rows))
    ordered = np.lexsort(qc.T[:20])  # Sums then round alike however the file is ordered.
    qc_rows, qc, blanks = qc_rows[ordered], qc[ordered], np.sort(blanks, axis=0)
    if block.logged:
        if any(getattr(spec.quality, key) for key in _NEEDS):
            raise InputError(f"`quality` needs raw levels, but the block {block.name!r} is logged.")
        return features
    if spec.quality.correct_drift and qc_rows.size:
        run = np.concatenate([rows, qc_rows])
        order, batches = run_of(owner, main, run, spec)
        is_qc = np.arange(len(run)) >= len(rows)
        measured = np.vstack([features.to_numpy(), qc])
        levels, reference = correction.corrected(measured, is_qc, order, batches)
        block.levels[QC_LEVEL] = pd.Series(reference, features.columns)
        spreads = [np.median(correction.relative_spread(own)) for own in (qc, levels[is_qc])]
        features = pd.DataFrame(levels[~is_qc], features.index, features.columns)
        qc = levels[is_qc]
        message = (
            f"{block.name!r} was corrected for drift on {len(qc)} QC rows, whose median variation "
            f"went from {spreads[0]:.0%} to {spreads[1]:.0%}."
        )
        block.findings.append(Finding("drift_corrected", block.name, message))
    if spec.quality.min_blank_ratio and len(blanks) and not len(qc):
        floor = correction.blank_floor(blanks, spec.quality.min_blank_ratio)
        block.levels[BLANK_LEVEL] = pd.Series(floor, features.columns)
    features, findings = correction.filtered(block.name, features, qc, blanks, spec.quality)
    block.findings += findings
    return features


def check_controls(findings: list[Finding], spec: CohortSpec) -> None:
    """Refuses a `quality` setting that no block had the rows for."""
    for key, (code, needed) in _NEEDS.items():
        if getattr(spec.quality, key) and all(finding.code != code for finding in findings):
            raise InputError(
                f"`{key}` needs {needed}, which no block has. Remove it, or give their label or "
                "sample type as `qc` or `blank` under `quality`."
            )


def run_of(owner: Samples, main: Samples, rows: Array, spec: CohortSpec) -> tuple[Array, Array]:
    """The run order and batch of some rows, from their own table or else from the cohort's."""

    def order_column(table: Table) -> int | None:
        return (
            table.find(spec.order) if spec.order else next(iter(table.with_role("run order")), None)
        )

    def holder(has_column: Callable[[Table], int | None]) -> Table:
        if owner is main or has_column(owner.table) is not None or has_column(main.table) is None:
            return owner.table.rows(rows)
        table = replace(main.table, grid=main.table.grid.with_empty_row())
        return table.rows(partners(owner.ids[rows], main.ids))

    table = holder(order_column)
    if (column := order_column(table)) is None:
        raise InputError("`correct_drift` needs the run order: name its column as `order`.")
    order = table.grid[ALL, [column]].numbers[:, 0]
    if (gaps := np.isnan(order)).any():
        raise InputError(
            f"`correct_drift` needs a number in {table.names[column]!r} of {table.source} for "
            f"every sample and QC, and there is none for {listed(sorted(owner.ids[rows[gaps]]))}."
        )
    return order, batches_of(holder(lambda table: table.find(spec.batch)), spec.batch)
