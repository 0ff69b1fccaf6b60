"""The rule miner against pysubgroup, on the same candidates of a simulated binned table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pysubgroup as ps

from experiments.benchmarks.harness import Comparison, best_time
from mmray.common.arrays import Array
from mmray.models.rules.miner import mine

BINS, MIN_SIZE, MIN_Z = 10, 10, 1.96


def run() -> Iterator[Comparison]:
    for rows, features in [(88, 10), (1000, 10)]:
        rng, y = np.random.default_rng(0), (np.arange(rows) % 9 > 1).astype(int)
        ranks = (rng.normal(size=(rows, features)) + y[:, None]).argsort(0).argsort(0)
        codes = (ranks * BINS // rows).astype(np.uint8)
        kinds = np.full(features, BINS), np.ones(features, bool)
        job = partial(mine, codes, *kinds, y, 2, features, MIN_SIZE, MIN_Z)
        best: list[float] = []
        for search in (ps.DFS(), ps.Apriori(use_numba=False)):
            peer = best_time(partial(subgroups, search, codes, y, best), 1)
            yield Comparison(
                f"All 1D and 2D rules, {rows:,} x {features}, {BINS} bins",
                f"pysubgroup {type(search).__name__}",
                best_time(job),
                peer,
                100,
                f"best z {job().z[0]:.4f} and {best.pop():.4f}; pysubgroup does not minimise",
            )


def subgroups(search: ps.DFS | ps.Apriori, codes: Array, y: Array, best: list[float]) -> None:
    """Find every rule over the thresholds, for both classes; add the highest z to `best`."""
    table = pd.DataFrame(codes).add_prefix("x")
    spans = [(a, b) for a in range(BINS) for b in range(a + 1, BINS + 1) if b - a < BINS]
    selectors = [ps.IntervalSelector(name, *span) for name in table for span in spans]
    spread, found = y.std() / len(y) ** 0.5, []
    for label in (0, 1):
        task = ps.SubgroupDiscoveryTask(
            table.assign(y=y),
            ps.BinaryTarget("y", label),
            selectors,
            ps.StandardQF(0.5),  # z times spread
            result_set_size=10**6,
            depth=2,
            min_quality=MIN_Z * spread,
            constraints=[ps.MinSupportConstraint(MIN_SIZE)],
        )
        results = search.execute(task).results
        found += [quality for quality, _, counts in results if counts.positives_count >= MIN_SIZE]
    best.append(max(found) / spread)
