"""Numbers and lists as they stand in sentences."""

from collections.abc import Iterable

import pandas as pd

from mmray.outcomes.metrics import BY_NAME


def metric_title(metric: str) -> str:
    title = BY_NAME[metric].title
    return title[0].upper() + title[1:]


def joined(items: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, or past `most` items `a, b and 5 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def decimal(value: float, sign: str = "") -> str:
    """Two places, or three where two would round to 0 or 1."""
    places = 3 if 0 < abs(value) < 0.01 or 0.99 < abs(value) < 1 else 2
    return f"{value:{sign}.{places}f}".replace("-", "−")


def estimate(value: float, low: float, high: float, sign: str = "") -> str:
    limits = f" (95% CI {decimal(low, sign)} to {decimal(high, sign)})" if pd.notna(low) else ""
    return decimal(value, sign) + limits


def chance(value: float, symbol: str = "p") -> str:
    return f"{symbol} < 0.001" if value < 0.001 else f"{symbol} = {value:.2g}"
