"""A sweep's scores and work. It keeps a few numbers a configuration; cells stay in the store."""

from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.run import CellSource, Result
from mmray.common.arrays import Array
from mmray.common.errors import RunError
from mmray.design.plan import Series, with_members
from mmray.evaluation.records import OK, Cell
from mmray.outcomes.outcome import Outcome
from mmray.sweep.configurations import Configuration


class Tally:
    """`failures` holds each (model, reason) once, in order."""

    def __init__(self, outcome: Outcome, metric: str) -> None:
        self._outcome, self._metric = outcome, outcome.metrics.index(metric)
        self._tried: list[Configuration] = []
        self._means: dict[int, Array] = {}
        self._values: list[tuple[int, str, str, float]] = []
        self._work: dict[str, tuple[str, int, int, float]] = {}
        self.failures: dict[tuple[str, str], None] = {}

    def read(self, own: list[Series], source: CellSource) -> list[Cell]:
        """Return a configuration's cells. Note their work and failures, and their members'."""
        for series in with_members(own):
            if self._work.get(series.key, ("", 0))[1] < series.splits:
                cells = _cells(series, source)
                fits, seconds = sum(c.fits for c in cells), sum(c.seconds for c in cells)
                self._work[series.key] = series.model, len(cells), fits, seconds
                self.failures |= {(series.model, c.status): None for c in cells if c.status != OK}
        return [cell for series in own for cell in _cells(series, source)]

    def note(self, configuration: Configuration, cells: list[Cell], common: int) -> None:
        """Note a configuration's scores. All configurations have the first `common` splits."""
        number, means = configuration.number, self._mean(cells)
        early = self._mean([cell for cell in cells if cell.split < common])[self._metric]
        self._values += [
            (number, name, _text(v), early) for name, v in configuration.values.items()
        ]
        self._tried.append(configuration)
        self._means[number] = means
        configuration.merit = float(means[self._metric] * self._outcome.better[self._metric])

    def ranked(self) -> list[Configuration]:
        ranked = sorted(self._tried, key=Configuration.standing)
        if not ranked:
            raise RunError("The sweep's searcher suggested no configuration.")
        if np.isnan(ranked[0].merit):
            undefined = f"Its {self._outcome.metrics[self._metric]} is undefined."
            reason = next((reason for _, reason in self.failures), undefined)
            raise RunError(f"Every configuration of the sweep failed. {reason}")
        return ranked

    def tables(self, splits: int) -> dict[str, pd.DataFrame]:
        """Return the tables of scores and work. A configuration on fewer `splits` was pruned."""
        ranked = self.ranked()
        board = pd.DataFrame([_row(one, splits) for one in ranked])
        board.insert(0, "rank", np.arange(1, len(board) + 1))
        board[list(self._outcome.metrics)] = np.array([self._means[one.number] for one in ranked])
        work = pd.DataFrame(self._work.values(), columns=["model", "cells", "fits", "seconds"])
        columns = ["configuration", "parameter", "value", "score"]
        return {
            "leaderboard": board,
            "sweep_values": pd.DataFrame(self._values, columns=columns),
            "sweep_work": work.groupby("model", sort=False, as_index=False).sum(),
        }

    def _mean(self, cells: list[Cell]) -> Array:
        if not cells or any(cell.status != OK for cell in cells):
            return np.full(len(self._outcome.metrics), np.nan)
        return np.mean([cell.scores for cell in cells], axis=0)


def _row(configuration: Configuration, splits: int) -> dict[str, Any]:
    done = "ok" if configuration.splits == splits else "pruned"
    return {
        "configuration": configuration.number,
        "settings": "; ".join(f"{k}: {_text(v)}" for k, v in configuration.values.items()),
        "status": "failed" if np.isnan(configuration.merit) else done,
        "splits": configuration.splits,
    }


def _cells(series: Series, source: CellSource) -> list[Cell]:
    return Result(series, np.empty(0), source).cells


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(float(f"{value:.4g}"))
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
