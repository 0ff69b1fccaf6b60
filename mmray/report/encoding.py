"""Tables as JSON takes them."""

from math import isfinite
from typing import Any

import pandas as pd


def plain_columns(table: pd.DataFrame) -> list[list[Any]]:
    """Each column as a list, with None for gaps and infinities, and six significant digits."""
    return [_plain(column) for _, column in table.items()]


def _plain(column: pd.Series) -> list[Any]:
    codes, distinct = pd.factorize(column)
    values = [_rounded(value) if isinstance(value, float) else value for value in distinct.tolist()]
    values.append(None)  # A gap's code is -1.
    return [values[code] for code in codes.tolist()]


def _rounded(value: float) -> float | None:
    return float(f"{value:.6g}") if isfinite(value) else None
