"""The genetic search over subsets of features."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.fitting.search.genes import OPERATIONS, Gene, Genome, gene_name
from mmray.study.recipe import Genetic

_TOURNAMENT, _PAIR_SHARE, _PATIENCE = 3, 0.25, 100


class Evolution:
    """Each generation breeds from the best genomes so far, so none of those is ever lost, and no
    genome is scored twice. Of equal scores the smaller genome wins, then the earlier.

    `features` may be genes, and those in `numeric` may also pair up.
    """

    def __init__(
        self, settings: Genetic, features: Sequence[int], numeric: Sequence[int], seed: int
    ) -> None:
        self._settings, self._features, self._numeric = settings, features, numeric
        self._random = Random(seed)
        self._size = min(settings.size or round(len(features) ** 0.5), len(features))
        self.scores: dict[Genome, float] = {}
        self._generations: list[int] = []

    def run(self, fitness: Callable[[Genome], float]) -> Genome:
        """The best genome within the budget, or before new ones run out."""
        settings, parents, generation = self._settings, list[Genome](), 0
        while wanted := min(settings.population, settings.budget - len(self.scores)):
            children = self._brood(parents if settings.method == "genetic" else [], wanted)
            if not children:
                break
            generation += 1
            self.scores.update((child, fitness(child)) for child in children)
            self._generations += [generation] * len(children)
            parents = sorted(parents + children, key=self._rank)[: settings.population]
        return parents[0]

    def tables(self, names: Array) -> dict[str, ArrayTable]:
        """Every genome with its score, fitness per generation, and how often each gene was used."""
        genomes, scores = list(self.scores), np.array(list(self.scores.values()))
        born, winner = np.array(self._generations), min(genomes, key=self._rank)
        sizes = np.bincount(born)[1:]
        uses = dict(Counter(gene for genome in genomes for gene in genome).most_common())
        text = {gene: gene_name(gene, names) for gene in uses}
        return {
            "genomes": {
                "generation": born,
                "features": np.array(["; ".join(map(text.__getitem__, g)) for g in genomes]),
                "score": scores,
                "chosen": np.array([genome == winner for genome in genomes]),
            },
            "generations": {
                "generation": np.arange(1, len(sizes) + 1),
                "evaluations": sizes.cumsum(),
                "best": np.maximum.accumulate(scores)[sizes.cumsum() - 1],
                "mean": np.bincount(born, scores)[1:] / sizes,
            },
            "genes": {
                "feature": np.array(list(text.values())),
                "share": np.array(list(uses.values())) / len(genomes),
                "chosen": np.array([gene in winner for gene in uses]),
            },
        }

    def _rank(self, genome: Genome) -> tuple[float, int]:
        return -round(self.scores[genome], 12), len(genome)

    def _brood(self, parents: list[Genome], wanted: int) -> list[Genome]:
        children: dict[Genome, None] = {}
        for _ in range(wanted * _PATIENCE):
            genes = self._child(parents) if parents else self._founder()
            genome = tuple(sorted(genes))
            if genome and genome not in self.scores:
                children[genome] = None
            if len(children) == wanted:
                break
        return list(children)

    def _founder(self) -> set[Gene]:
        return {self._gene(j) for j in self._random.sample(self._features, self._size)}

    def _child(self, parents: list[Genome]) -> set[Gene]:
        """Two tournaments, uniform crossover, then a tenth of the genes lost and as many gained."""
        draw = self._random
        mother, father = (
            parents[min(draw.choices(range(len(parents)), k=_TOURNAMENT))] for _ in range(2)
        )
        both = set(mother) & set(father)
        genes = [g for g in dict.fromkeys(mother + father) if g in both or draw.random() < 0.5]
        genes = [gene for gene in genes if draw.random() >= 0.1]
        gained = draw.choices(self._features, k=draw.randint(0, 2 + self._size // 5))
        return set([*map(self._gene, gained), *genes][: 2 * self._size])

    def _gene(self, feature: int) -> Gene:
        draw, kinds = self._random, self._settings.pairs
        if kinds and len(self._numeric) > 1 and draw.random() < _PAIR_SHARE:
            first, second = sorted(draw.sample(self._numeric, 2))
            return first, second, OPERATIONS[draw.choice(kinds)]
        return feature, feature, 0
