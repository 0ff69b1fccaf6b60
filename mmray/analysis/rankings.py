"""Each model's importances, as the analyses of features read them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmray.analysis.run import Result, TaskRun
from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean
from mmray.stats.stability import feature_ranks, top_count, top_features


@dataclass
class Ranking:
    """One model on one modality. Seeds are averaged, and a split that failed is left out."""

    results: list[Result]
    top_features: int

    @property
    def features(self) -> Array:
        return self.results[0].features

    @property
    def top(self) -> int:
        return top_count(self.top_features, len(self.features))

    @cached_property
    def importances(self) -> Array:
        """(splits, features)."""
        return self._by_split("importance")

    @cached_property
    def ranks(self) -> Array:
        return feature_ranks(self.importances)

    @property
    def in_top(self) -> Array:
        return top_features(self.importances, self.top)

    def null_evidence(self, most: int | None = None) -> Array:
        """(permutations, splits, features), NaN where no seed's fit succeeded."""
        seeds = [result.null_evidence()[:most] for result in self.results]
        return seeds[0] if len(seeds) == 1 else known_mean(np.array(seeds))

    def evidence(self) -> Array:
        """(1 + permutations, features): means over the splits, the real labels' first."""
        null = self.null_evidence()
        real = self._by_split("evidence").astype(null.dtype)  # As precise as the nulls, for ties.
        return np.vstack([known_mean(real), *map(known_mean, null)])

    def _by_split(self, name: str) -> Array:
        seeds: dict[int, list[Array]] = {}
        for cell in (cell for result in self.results for cell in result.ok):
            if len(values := ({"evidence": cell.evidence} | cell.arrays).get(name, ())):
                seeds.setdefault(cell.split, []).append(np.nan_to_num(values))
        means = [np.mean(values, axis=0) for values in seeds.values()]
        return np.reshape(means, (-1, len(self.features)))


def rankings(run: TaskRun) -> dict[tuple[str, str], Ranking]:
    """Return the ranking of each (modality, model) that gives importances."""
    every = {
        key: Ranking(found, run.settings.top_features) for key, found in run.by_model().items()
    }
    return {key: ranking for key, ranking in every.items() if len(ranking.importances)}
