"""The real labels' result among those of permuted labels."""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report.colours import modality_colour
from mmray.report.exhibit import Drawing
from mmray.report.style import FAINT
from mmray.report.task import TaskView
from mmray.report.vega import Spec, layers, mark, number, panels
from mmray.report.wording import chance, decimal

_HOW_TO_READ = (
    "A line among the grey bars is no better than chance. The smallest p that n permutations can "
    "give is 1 / (n + 1)."
)
_FAINTEST = 0.01


def refit_histograms(task: TaskView, tests: pd.DataFrame) -> Drawing | None:
    lowest = min(0, task["permutation_null"][task.headline].min())
    edges, parts = np.linspace(lowest, 1, 41), []
    for test in tests.dropna(subset="null_mean").itertuples():
        null = task.rows("permutation_null", modality=test.modality, model=test.model)
        p = chance(test.p_value) if pd.notna(test.p_value) else "too few to test"
        about = {"model": test.model, "modality": test.modality, "observed": test.observed}
        panel = f"{test.modality}: {decimal(test.observed)}, {p}"
        parts.append(histogram(null[task.headline].dropna(), edges).assign(**about, panel=panel))
    if not parts:
        return None
    table = pd.concat(parts)
    lowest = float(min(0.3, table[task.headline].min(), table["observed"].min()))
    x = number(task.headline, f"Mean test {task.outcome.title}", domain=[lowest, 1], nice=False)
    caption = (
        "Grey is what the whole procedure scores when the outcome is shuffled; the coloured line "
        f"is its score on the real one. {_HOW_TO_READ}"
    )
    return Drawing(task.best_first(table, ["model"]), _spec(task, x), caption, ["model"])


def signal_histograms(task: TaskView, tests: pd.DataFrame) -> Drawing | None:
    if "statistic" not in tests or tests["statistic"].isna().all():
        return None
    top = max(tests["statistic"].max(), task["permutation_null"]["statistic"].max(), 10)
    edges, parts = np.geomspace(_FAINTEST, 1.2 * top, 41), []
    for test in tests.dropna(subset="statistic").drop_duplicates("modality").itertuples():
        null = task.rows("permutation_null", modality=test.modality, model=test.model)
        about = {"modality": test.modality, "observed": max(test.statistic, _FAINTEST)}
        panel = f"{test.modality}: {chance(test.p_value)}"
        parts.append(
            histogram(null["statistic"].clip(_FAINTEST), edges).assign(**about, panel=panel)
        )
    x = number("statistic", "Evidence of a signal", type="log", nice=False)
    x["axis"] = {"values": [10.0**power for power in range(-2, 6)], "format": "~g"}
    caption = (
        "The signal test asks whether the data are related to the outcome at all: by a few "
        "markers, many small effects or interactions. No model is refitted. Grey is its evidence "
        f"with a shuffled outcome, and the coloured line that with the real one. {_HOW_TO_READ}"
    )
    return Drawing(pd.concat(parts), _spec(task, x), caption)


def histogram(values: pd.Series, edges: Array) -> pd.DataFrame:
    counts = np.histogram(values, edges)[0]
    bars = {values.name: edges[:-1], f"{values.name}_to": edges[1:], "permutations": counts}
    return pd.DataFrame(bars)[counts > 0]


def _spec(task: TaskView, x: Spec) -> Spec:
    y = number("permutations", "Permutations", zero=True) | {"axis": {"tickMinStep": 1}}
    real = x | {"field": "observed", "aggregate": "max"}
    spec = layers(
        mark("rect", {"color": FAINT}, x=x, x2={"field": f"{x['field']}_to"}, y=y, y2={"datum": 0}),
        mark("rule", {"strokeWidth": 3}, x=real, color=modality_colour(task) | {"legend": None}),
    )
    return panels(spec, "panel", width=210, height=130)
