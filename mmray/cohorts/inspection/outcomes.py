"""The outcomes other than classes that a table offers."""

import re

import numpy as np

from mmray.cohorts.columns.labels import MAX_NUMBERED_CLASSES
from mmray.cohorts.columns.roles import EVENT
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.formats.layouts import matching
from mmray.cohorts.table import Table
from mmray.common.names import bare

_EVENT = f"{EVENT}|.*(event|status|death|relapse|recurrence).*|outcome"
_TARGET = re.compile("y|(outcome|target|response|label)(value)?|value")
_MEASURED_OUTCOME = re.compile(".*(score|hba1c|egfr|bmi|crp|homa|mmse|sofa|fev1|ldl).*")


def survival_columns(table: Table) -> dict[str, str] | None:
    """Return the `time` and `event` columns, if the table has a pair."""
    named = [*table.with_role("follow-up"), *matching(table.headers[:300], "time|os|pfs|survival")]
    times = [at for at in named if _is_quantity(table, at)]
    events = matching(table.headers[:300], _EVENT)
    events = [at for at in events if len(set(map(bare, table.text(at))) - {""}) == 2]
    if not times or not events:
        return None
    start = bare(table.names[times[0]])[:2]  # `OS_months` goes with `OS_status`.
    event = min(events, key=lambda at: not bare(table.names[at]).startswith(start))
    return {"time": table.names[times[0]], "event": table.names[event]}


def value_columns(table: Table) -> tuple[list[str], bool]:
    """Return the columns that could be a continuous outcome, and whether the first is so named."""
    names = {at: bare(name) for at, name in enumerate(table.headers[:300])}
    targets = [at for at, name in names.items() if _TARGET.fullmatch(name)]
    targets = [at for at in targets if _is_quantity(table, at)]
    others = [at for at, name in names.items() if _MEASURED_OUTCOME.fullmatch(name)]
    others = [at for at in others if at in table.roles or "score" in names[at] or len(names) < 30]
    columns = dict.fromkeys([*targets, *others, *table.with_role("clinical")])
    return [table.names[at] for at in columns if _is_quantity(table, at)], bool(targets)


def _is_quantity(table: Table, column: int) -> bool:
    numbers = table.grid[ALL, [column]].numbers[:, 0]
    numbers = numbers[np.isfinite(numbers)]
    return 2 * len(numbers) > len(table) and len(np.unique(numbers)) > MAX_NUMBERED_CLASSES
