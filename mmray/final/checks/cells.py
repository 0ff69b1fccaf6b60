"""Single samples whose markers are empty, undetected or far out, more so than in training."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array
from mmray.final.checks.gauge import Gauge
from mmray.final.checks.summary import FAR, FAULTS

_ROW_NOISE = 0.5
"""One sample's score may be this many standard deviations in doubt, whatever the tolerance."""
_MOST_ROWS, _FEWEST_ASKED, _CELLS_ASKED = 400, 16, 16_000
_MARGIN = 1.25


@dataclass(frozen=True)
class CellLimits:
    """For each fault, `limits` is how much of a score it may put at stake: more than it did in 99%
    of the training samples. Under a weight of `usual`, a row is as most of those were."""

    limits: Array
    usual: Array

    @classmethod
    def of(cls, X: Array, gauge: Gauge) -> Self:
        """A wide model is asked only about the training rows `X` whose faults weigh most."""
        X, found = X[:: -(-len(X) // _MOST_ROWS)], []
        asked = max(_CELLS_ASKED // max(gauge.needed.sum(), 1), _FEWEST_ASKED)
        for cells in gauge.summary.faults(X) & gauge.needed:
            weights = gauge.weights(cells)
            order = np.argsort(-weights, kind="stable")
            at_stake = np.sort(gauge.at_stake(X[order[:asked]], cells[order[:asked]]))
            limit = max(_MARGIN * at_stake[-1 - len(X) // 150], row_limit(gauge))
            found.append([limit, weights[order[asked:]].max(initial=0)])
        return cls(*np.transpose(found))

    def exceeded(self, X: Array, faults: Array, gauge: Gauge) -> Iterator[tuple[str, Array, Array]]:
        """Yield the name of each of the `faults`, the rows in which it matters, and its cells."""
        for fault, cells, limit, usual in zip(FAULTS, faults, self.limits, self.usual, strict=True):
            mostly = cells.sum(axis=1) > _most_gaps(gauge)
            at_stake = gauge.at_stake(X, cells & (mostly | (gauge.weights(cells) > usual))[:, None])
            rows = at_stake > np.where(mostly, gauge.tolerance, limit)
            if fault == FAULTS[-1]:
                # Real values have long tails: short of the wildest, only a change of call counts.
                wild = gauge.summary.faults(X[rows], 2 * FAR)[-1] & gauge.needed
                rows[rows] = wild.any(axis=1) | gauge.could_change(X[rows], cells[rows])
            yield fault, rows, cells


def row_limit(gauge: Gauge) -> float:
    """Return how far one sample's score may be in doubt."""
    return max(gauge.tolerance, _ROW_NOISE * gauge.output.noise)


def _most_gaps(gauge: Gauge) -> float:
    """Return the number of faulty inputs beyond which a row is mostly gaps."""
    rates = gauge.summary.gap_rates[:, gauge.needed].max(axis=0)
    return max(rates.sum() + 2 * np.sqrt(rates @ (1 - rates)), len(rates) / 2)
