"""Training samples among those of a validation, known by a hash of their values."""

from zlib import crc32

import numpy as np

from mmray.common.arrays import Array
from mmray.common.findings import Finding

_BY_CHANCE = 0.05


def fingerprints(X: Array) -> Array:
    """Return the rows' sorted hashes, or none if different people often have the same values."""
    hashes = np.unique(_hashes(X))
    return hashes if len(hashes) > (1 - _BY_CHANCE / 5) * len(X) else hashes[:0]


def seen_before(X: Array, known: Array) -> list[Finding]:
    """Return a warning if more than a few of the rows `X` have the `known` fingerprints."""
    count = int(np.isin(_hashes(X), known).sum())
    if count <= _BY_CHANCE * len(X):
        return []
    message = (
        f"{count:,} of these {len(X):,} samples have the very values of samples that the model was "
        "trained on, so the figures lean high and are no validation. Leave those samples out."
    )
    return [Finding("training_samples", "validation", message, "warning")]


def _hashes(X: Array) -> Array:
    rounded = np.nan_to_num(X.astype("<f4"), nan=-1.0) + np.float32(0)  # No negative zero
    return np.array([crc32(row.tobytes()) for row in rounded], np.uint32)
