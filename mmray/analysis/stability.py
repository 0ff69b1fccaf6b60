"""Whether the top features repeat between splits, models, modalities and feature orders."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.rankings import Ranking, rankings
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.arrays import known_mean
from mmray.stats.significance import FEWEST_PERMUTATIONS, PIPELINE, SIGNAL
from mmray.stats.stability import jaccard, nogueira, spearman, top_features

_STABILITY = ["top", "jaccard", "nogueira", "null_jaccard", "null_nogueira", "test"]
_MOST_SPLITS = 10
_PAIR = ["modality_a", "model_a", "modality_b", "model_b"]


@analysis(gives=["stability", "rank_agreement"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    every, rows, scores = rankings(run), [], cache(lambda: _null_scores(run))
    for key, estimate in run.estimates.items():
        indices = _indices(run, every[key], scores) if key in every else [np.nan] * len(_STABILITY)
        rows.append([*key, *indices, estimate.train_score - known_mean(estimate.values)[HEADLINE]])
    return {
        "stability": pd.DataFrame(
            rows, columns=["modality", "model", *_STABILITY, "train_test_gap"]
        ),
        "rank_agreement": pd.DataFrame(
            [*_between_rankings(every), *_between_orders(run)],
            columns=["across", *_PAIR, "features", "spearman"],
        ),
    }


def _indices(run: TaskRun, ranking: Ranking, scores: Callable[[], Array]) -> list[object]:
    def both(importances: Array) -> tuple[float, float]:
        selected = top_features(importances[~np.isnan(importances).any(axis=1)], ranking.top)
        return jaccard(selected), nogueira(selected)

    nulls = ranking.null_evidence(FEWEST_PERMUTATIONS)
    test = PIPELINE if len(nulls) else None
    if not test and run.settings.signal_permutations:
        nulls, test = scores()[..., ranking.features], SIGNAL
    null = known_mean(np.reshape([both(evidence) for evidence in nulls], (-1, 2)))
    return [ranking.top, *both(ranking.importances), *null, test]


def _null_scores(run: TaskRun) -> Array:
    """Return (permutations, splits, features): each feature's association with permuted labels on
    the training rows. It stands in for the importances of models that were not refitted."""
    (Z, sources), permuted = run.views, run.permuted_targets
    levels, targets = permuted.levels(Z), permuted.values[1 : 1 + FEWEST_PERMUTATIONS]
    splits = run.splits[:_MOST_SPLITS]
    scores = np.zeros((len(run.data.columns), len(splits), len(targets)), np.float32)
    for at, split in enumerate(splits):
        trains = np.isin(np.arange(len(levels)), permuted.units[split.train])
        squares = (np.tensordot(targets * trains, levels, 1) ** 2).sum(axis=1)
        np.maximum.at(scores[:, at], sources, squares.T.astype(np.float32))
    return scores.T


def _between_rankings(every: dict[tuple[str, str], Ranking]) -> Iterator[list[object]]:
    products = {key: np.log(ranking.ranks).mean(axis=0) for key, ranking in every.items()}
    for a, b in combinations(every, 2):
        if a[0] == b[0] or a[1] == b[1]:
            shared, i, j = np.intersect1d(every[a].features, every[b].features, True, True)
            if len(shared) > 2:
                across = "models" if a[0] == b[0] else "modalities"
                yield [across, *a, *b, len(shared), spearman(products[a][i], products[b][j])]


def _between_orders(run: TaskRun) -> Iterator[list[object]]:
    """One row per shuffle, against the same seed and splits with the features as given."""
    for key, shuffles in run.by_model("shuffle").items():
        given = {cell.split: cell.arrays.get("importance") for cell in run.by_model()[key][0].ok}
        for result in shuffles:
            pairs = [
                (before, cell.arrays["importance"])
                for cell in result.ok
                if (before := given.get(cell.split)) is not None
            ]
            if pairs:
                agreement = spearman(*np.mean(pairs, axis=0))
                yield ["feature_order", *key, *key, len(result.features), agreement]
