"""Drift correction and feature filters, on arrays.

Everything here is learned from those rows alone: no label and no other patient's sample is read,
so doing it before the splits leaks nothing.
"""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, listed
from mmray.study.cohort import QualitySpec

MIN_QC = 3
MIN_QC_FOR_DRIFT = 5
USUAL_RSD = 0.3
_SPAN = 0.75


def drift(qc: Array, qc_order: Array, order: Array) -> Array:
    """Each feature's level in the QC rows at the run positions `order`: (positions, features).

    Local linear regression with tricube weights (Cleveland's LOESS, without robustness steps) of
    the log levels, held constant before the first QC and after the last. NaN for a feature that
    too few QC rows detect.
    """
    seen = qc > 0
    logs = np.log(qc, where=seen, out=np.zeros(qc.shape))
    offsets = qc_order - np.clip(order, qc_order.min(), qc_order.max())[:, None]
    neighbours = max(MIN_QC_FOR_DRIFT, int(_SPAN * len(qc_order)))
    reach = np.sort(abs(offsets), axis=1)[:, [neighbours - 1]]
    weights = np.clip(1 - abs(offsets / np.maximum(reach, 1e-9)) ** 3, 1e-3, None) ** 3
    with np.errstate(divide="ignore", invalid="ignore"):
        total = weights @ seen
        x, y = (weights * offsets) @ seen / total, weights @ logs / total
        spread = (weights * offsets**2) @ seen / total - x**2
        slope = np.where(spread > 1e-6, ((weights * offsets) @ logs / total - x * y) / spread, 0)
    # Where a feature's detections stop, the line must not run on past what was seen.
    lowest, highest = (
        f(logs, 0, where=seen, initial=i) for f, i in ((np.min, 1e3), (np.max, -1e3))
    )
    margin = (highest - lowest) / 2
    level = np.clip(y - slope * x, lowest - margin, highest + margin)
    return np.exp(np.where(seen.sum(axis=0) >= MIN_QC_FOR_DRIFT, level, np.nan))


def corrected(
    numbers: Array, is_qc: Array, order: Array, batches: Array, reference: Array | None = None
) -> tuple[Array, Array]:
    """Return the rows divided by their batch's drift and brought to a reference, and that level.

    The `reference` is by default the QC rows' overall median. A feature that cannot be corrected
    in every batch is left as it is in all, and its level is NaN.
    """
    levels = np.empty(numbers.shape)
    for batch in sorted(set(batches)):
        rows = batches == batch
        if (count := (rows & is_qc).sum()) < MIN_QC_FOR_DRIFT:
            where = f"batch {batch!r}" if batch else "the table"
            raise InputError(
                f"`correct_drift` needs {MIN_QC_FOR_DRIFT} pooled QC rows in each batch, and "
                f"{where} has {count}. Remove it, or name the QC rows under `quality`."
            )
        levels[rows] = drift(numbers[rows & is_qc], order[rows & is_qc], order[rows])
    reference = _median_detected(numbers[is_qc]) if reference is None else reference
    done = np.isfinite(factors := reference / levels).all(axis=0)
    return numbers * np.where(done, factors, 1), np.where(done, reference, np.nan)


def blank_floor(blanks: Array, ratio: float) -> Array:
    """Return the level under which each feature cannot be told from a blank."""
    return ratio * np.nan_to_num(blanks).mean(axis=0)


def relative_spread(qc: Array) -> Array:
    """Standard deviation over mean of the detected values; infinite where too few are detected."""
    seen = pd.DataFrame(np.where(qc > 0, qc, np.nan))
    return np.where(seen.count() >= MIN_QC, seen.std() / seen.mean(), np.inf)


def filtered(
    name: str, features: pd.DataFrame, qc: Array, blanks: Array, spec: QualitySpec
) -> tuple[pd.DataFrame, list[Finding]]:
    """Applies those of the filters that the block has the rows for."""
    findings = []
    failed = np.zeros(features.shape[1], bool)

    def drop(code: str, mask: Array, why: str) -> None:
        names = features.columns[mask]
        message = f"{counted(len(names), 'feature')} of {name!r} dropped, {why}"
        findings.append(Finding(code, name, f"{message}: {listed(names) or 'none'}."))
        failed[mask] = True

    if len(qc) >= MIN_QC:
        spread = relative_spread(qc)
        if spec.max_qc_rsd:
            why = (
                f"as varying by over {spec.max_qc_rsd:.0%} in {len(qc)} QC rows or undetected there"
            )
            drop("qc_filter", spread > spec.max_qc_rsd, why)
        elif (noisy := int((spread > USUAL_RSD).sum())) and not (qc < 0).any():
            message = (
                f"{counted(noisy, 'feature')} of {name!r} vary by over {USUAL_RSD:.0%} in the QC "
                f"rows or are undetected there. `quality: {{max_qc_rsd: {USUAL_RSD}}}` drops them."
            )
            findings.append(Finding("qc_variation", name, message))
    if spec.min_blank_ratio and len(blanks):
        floor = blank_floor(blanks, spec.min_blank_ratio)
        why = f"under {spec.min_blank_ratio:g} times the mean of {counted(len(blanks), 'blank')}"
        if len(qc):
            drop(
                "blank_filter", np.nan_to_num(_median_detected(qc)) < floor, f"as {why} in QC rows"
            )
        else:
            low = (features > 0) & (features < floor)
            features = features.mask(low, 0.0)
            count = counted(int(low.to_numpy().sum()), "cell")
            message = f"{count} of {name!r} {why}, read as below detection."
            findings.append(Finding("blank_filter", name, message))
    if failed.all():
        raise InputError(f"No feature of {name!r} passes the `quality` filters. Loosen them.")
    return features.loc[:, ~failed] if failed.any() else features, findings


def _median_detected(qc: Array) -> Array:
    return pd.DataFrame(np.where(qc > 0, qc, np.nan)).median().to_numpy()
