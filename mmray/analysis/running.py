"""Scores, rank products, permutation counts and stability, kept up as a run's cells arrive."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmray.design.job import Job
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.evaluation.records import OK, SCORE, from_arrow
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.arrays import known_mean
from mmray.stats.significance import permutation_p
from mmray.stats.stability import feature_ranks, nogueira, top_count, top_features
from mmray.store.status import SoFar

_LEADING = 3


@dataclass
class Watched:
    """One model on one modality, with a series for each seed."""

    task: Task
    series: list[Series]
    top: int


def watched(job: Job) -> list[Watched]:
    """Return the models that the job's tables compare."""
    found: dict[tuple[object, ...], Watched] = {}
    for one in job.series:
        if one.purpose == "main":
            task = job.tasks[one.task]
            top = top_count(job.study.top_features, len(task.modalities[one.modality]))
            new = Watched(task, [], top)
            found.setdefault((one.task, one.modality, one.model), new).series.append(one)
    return list(found.values())


class _Tally:
    """`scores` is (1 + permutations, seeds, splits), and `seen` marks the cells that are in it."""

    def __init__(self, model: Watched) -> None:
        self.model, first = model, model.series[0]
        self.seen = np.zeros((1 + first.permutations, len(model.series), first.splits), bool)
        self.scores = np.full(self.seen.shape, np.nan)
        self.names = model.task.columns.names[model.task.modalities[first.modality]]
        self.log_ranks, self.in_top = np.zeros(len(self.names)), list[np.ndarray]()

    def add(self, seed: int, cells: pa.Table) -> None:
        permutation, split = cells["permutation"].to_numpy(), cells["split"].to_numpy()
        planned = np.flatnonzero((permutation < len(self.seen)) & (split < self.seen.shape[2]))
        new = planned[~self.seen[permutation[planned], seed, split[planned]]]
        scores = np.frombuffer(b"".join(cells["scores"].to_pylist()), SCORE).reshape(len(cells), -1)
        self.seen[permutation[new], seed, split[new]] = True
        self.scores[permutation[new], seed, split[new]] = scores[new, HEADLINE]
        real = from_arrow(cells.take(new[permutation[new] == 0]))
        found = [cell.arrays["importance"] for cell in real if "importance" in cell.arrays]
        if found:
            importances = np.nan_to_num(found)
            self.log_ranks += np.log(feature_ranks(importances)).sum(axis=0)
            self.in_top += list(top_features(importances, self.model.top))

    def so_far(self) -> SoFar:
        task, first = self.model.task, self.model.series[0]
        means = known_mean(self.scores.reshape(len(self.scores), -1), axis=1)
        # Until the real score is whole, there is nothing to count permutations against.
        whole = self.seen.all(axis=(1, 2)) & self.seen[0].all()
        merits = task.outcome.better[HEADLINE] * means
        null = merits[1:][whole[1:]]
        as_good = np.nan_to_num(permutation_p(merits[0], null) * (len(null) + 1) - 1)
        products = np.exp(self.log_ranks / max(len(self.in_top), 1))
        shown = _LEADING if self.in_top and not task.no_claim else 0
        leading = np.argsort(products, kind="stable")[:shown]
        return SoFar(
            task=", ".join(task.key),
            metric=task.outcome.title,
            modality=first.modality,
            model=first.model,
            fits=int(self.seen[0].sum()),
            score=float(means[0]),
            permutations=len(null),
            as_good=round(float(as_good)),
            stability=nogueira(np.array(self.in_top)),
            rank_products={self.names[j]: float(products[j]) for j in leading},
            settled=bool(whole[0]) and not task.no_claim,
        )


class Running:
    """Cells may be added in any order, and more than once. Each seed's fit counts as one."""

    def __init__(self, models: Iterable[Watched]) -> None:
        self._tallies = [_Tally(model) for model in models]
        self._places: dict[str, list[tuple[_Tally, int]]] = {}
        for tally in self._tallies:
            for seed, series in enumerate(tally.model.series):
                self._places.setdefault(series.key, []).append((tally, seed))

    @property
    def keys(self) -> list[str]:
        return list(self._places)

    def add(self, cells: pa.Table) -> None:
        cells = cells.filter(pc.equal(cells["status"], OK))
        for key in self._places.keys() & cells["series"].unique().to_pylist():
            own = cells.filter(pc.equal(cells["series"], key))
            for tally, seed in self._places[key]:
                tally.add(seed, own)

    def so_far(self) -> list[SoFar]:
        """Return the figures of each model that has a fit under the real labels."""
        return [tally.so_far() for tally in self._tallies if tally.seen[0].any()]
