"""Rank products and their tests, for each model and modality and as a consensus."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.rankings import Ranking, rankings
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.common.arrays import Array, ArrayTable
from mmray.stats.arrays import known_mean, known_quartiles, ratio
from mmray.stats.association import ASSOCIATION_PERMUTATIONS, association_p
from mmray.stats.confounding import beyond_level
from mmray.stats.significance import (
    FEWEST_PERMUTATIONS,
    PIPELINE,
    SIGNAL,
    against_null,
    fdr,
    pooled_p,
)

CONSENSUS = "consensus"
_COLUMNS = [
    *("modality", "model", "feature", "block", "importance", "rank_product", "median_rank"),
    *("rank_q1", "rank_q3", "top_share", "test", "permutations", "p_value", "q_value"),
]
_Key = tuple[str, str]


@analysis(gives=["features"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    every, columns = rankings(run), run.data.columns
    evidence = {key: _complete(ranking.evidence()) for key, ranking in every.items()}
    evidence = {key: rows for key, rows in evidence.items() if len(rows) > FEWEST_PERMUTATIONS}
    alone = np.full(len(columns), np.nan)
    if evidence or run.settings.signal_permutations:
        p = association_p(*_views(run), len(columns), run.permuted_targets)
        # Doubled, since one real discovery doubles the FDR's threshold for the next feature.
        alone = np.minimum(2 * p, 1)
    parts = []
    for name, keys in _pools(list(every)):
        pool = [every[key] for key in keys]
        features = np.unique(np.concatenate([ranking.features for ranking in pool]))
        tested = [(every[key].features, evidence[key]) for key in keys if key in evidence]
        table = {"feature": columns.names[features], "block": columns.blocks[features]}
        table |= _places(pool, features)
        test, (permutations, relied) = PIPELINE if tested else None, _reliance(tested, features)
        if not tested and run.settings.signal_permutations:
            test, permutations = SIGNAL, ASSOCIATION_PERMUTATIONS
            relied = 1.0 * (table["importance"] <= 0)
        p = np.maximum(relied, alone[features])
        table |= {"p_value": p, "q_value": fdr(p)}
        order = np.argsort(table["rank_product"], kind="stable")
        lead = named(name) | {"test": test, "permutations": permutations}
        parts.append((lead, {column: values[order] for column, values in table.items()}))
    return {"features": long_frame(parts).reindex(columns=_COLUMNS)}


def _views(run: TaskRun) -> tuple[Array, Array]:
    """Return the run's views, without a block's overall level where that follows the outcome."""
    Z, sources = run.views
    for block, level in run.task.overall_levels.items():
        Z = np.where(run.task.columns.blocks[sources] == block, beyond_level(Z, level), Z)
    return Z, sources


def _complete(evidence: Array) -> Array:
    """Return the rows without the permutations whose every fit failed; none if the real fits
    did."""
    known: Any = ~np.isnan(evidence).any(axis=1)
    return evidence[known & known[0]]


def _pools(keys: list[_Key]) -> Iterator[tuple[_Key, list[_Key]]]:
    """Each ranking by itself, then the consensus across modalities, across models, and both."""
    modalities, models = (list(dict.fromkeys(key[side] for key in keys)) for side in (0, 1))
    yield from ((key, [key]) for key in keys)
    if len(modalities) > 1:
        yield from (((CONSENSUS, m), [key for key in keys if key[1] == m]) for m in models)
    if len(models) > 1:
        yield from (((m, CONSENSUS), [key for key in keys if key[0] == m]) for m in modalities)
    if len(keys) > 1:
        yield (CONSENSUS, CONSENSUS), keys


def _places(pool: list[Ranking], features: Array) -> ArrayTable:
    def stacked(parts: list[Array]) -> Array:
        pairs = zip(pool, parts, strict=True)
        return np.vstack([_widened(part, one.features, features) for one, part in pairs])

    importances = [ranking.importances for ranking in pool]
    if len(pool) > 1:  # Models have scales of their own, so each fit's best counts as 100.
        importances = [ratio(100 * v, abs(v).max(axis=1, keepdims=True), 0.0) for v in importances]
    ranks = stacked([ranking.ranks for ranking in pool])
    low, median, high = known_quartiles(ranks)
    return {
        "importance": known_mean(stacked(importances)),
        "rank_product": np.exp(known_mean(np.log(ranks))),
        "median_rank": median,
        "rank_q1": low,
        "rank_q3": high,
        "top_share": known_mean(stacked([ranking.in_top for ranking in pool])),
    }


def _reliance(tested: list[tuple[Array, Array]], features: Array) -> tuple[int, Array]:
    """The number of permutations and the p-values, from each ranking's features and evidence."""
    p = np.full(len(features), np.nan)
    if not tested:
        return 0, p
    rows = min(len(evidence) for _, evidence in tested)
    covered, pooled = tested[0]
    if len(tested) > 1:
        covered = np.unique(np.concatenate([own for own, _ in tested]))
        total, counts = np.zeros((rows, len(covered))), np.zeros(len(covered))
        for own, evidence in tested:
            total[:, covered.searchsorted(own)] += against_null(evidence[:rows])
            counts[covered.searchsorted(own)] += 1
        pooled = total / counts
    p[features.searchsorted(covered)] = pooled_p(pooled)
    return rows - 1, p


def _widened(values: Array, own: Array, features: Array) -> Array:
    wide = np.full((len(values), len(features)), np.nan)
    wide[:, features.searchsorted(own)] = values
    return wide
