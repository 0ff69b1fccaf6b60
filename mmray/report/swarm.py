"""The positions of a beeswarm's dots."""

import numpy as np
import pandas as pd

_BINS, _ROOMY = 50, 4


def swarm_offsets(values: pd.Series, rows: list[pd.Series], axes: list[pd.Series]) -> pd.Series:
    """Each dot's distance from its row's middle, from -1 to 1: dots of about one value stand side
    by side. `rows` says which dots share a row, and `axes` which share the scale of values."""
    low, high = (values.groupby(axes).transform(end) for end in ("min", "max"))
    bins = (_BINS * (values - low) / (high - low)).fillna(0).round()
    place = values.groupby([*rows, bins]).cumcount()
    steps = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return (0.85 * steps / steps.abs().groupby(rows).transform("max").clip(lower=_ROOMY)).round(2)
