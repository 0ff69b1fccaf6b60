"""Tables as JSON takes them."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from mmray.common.arrays import Array

_EXACT_POWERS = 22
"""Larger powers of ten are not exact as floating-point numbers."""
_LONGEST_PLAIN = 500_000


def script_text(data: object) -> str:
    """Return JSON that cannot end its `<script>`; if that is long, deflated and as base64."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    if len(text) > _LONGEST_PLAIN:
        return b64encode(zlib.compress(text.encode(), 1)).decode()
    return text.replace("<", "\\u003c")


def plain_columns(table: pd.DataFrame) -> list[list[Any]]:
    """Return each column as a list, with six significant digits and None for a gap or infinity."""
    return [_spelt_out(*_coded(column, 6)) for _, column in table.items()]


def packed(table: pd.DataFrame, digits: int = 6) -> dict[str, Any]:
    """Return a table as the page holds it. A column that repeats itself is `levels` and `codes`."""
    columns: list[Any] = []
    for _, column in table.items():
        levels, codes = _coded(column, digits)
        if len(levels) > 0.6 * len(codes):
            columns.append(_spelt_out(levels, codes))
        else:
            columns.append({"levels": levels, "codes": codes.tolist()})
    return {"names": list(table.columns), "columns": columns}


def _coded(column: pd.Series, digits: int) -> tuple[list[Any], Array]:
    """Return the distinct values, after None, and each row's position among them."""
    if column.dtype.kind == "f":
        column = _rounded(column.to_numpy(float, na_value=np.nan), digits)
    codes, distinct = pd.factorize(column)
    if distinct.dtype == object:  # Numbers may stand among text.
        return [
            None,
            *(None if v in (np.inf, -np.inf) else v for v in distinct.tolist()),
        ], codes + 1
    return [None, *distinct.tolist()], codes + 1


def _spelt_out(levels: list[Any], codes: Array) -> list[Any]:
    return np.array(levels, object)[codes].tolist()


def _rounded(values: Array, digits: int) -> Array:
    """Return the numbers that print with `digits` significant digits; NaN for an infinity."""
    values = np.where(np.isfinite(values), values, np.nan)
    sizes = np.where(np.abs(values) > 0, np.abs(values), 1)
    places = digits - 1 - np.floor(np.log10(sizes))
    scale = 10.0 ** np.clip(places, 0, _EXACT_POWERS)
    rounded, tiny = np.round(values * scale) / scale, places > _EXACT_POWERS
    rounded[tiny] = [float(f"{value:.{digits}g}") for value in values[tiny]]
    return rounded
