import numpy as np
import pytest

from mmray.fitting.search.genetic import Evolution
from mmray.study.recipe import Genetic

PLANTED = {3, 17, 40, 41, 88}


def planted(genome):
    return len({gene[0] for gene in genome} & PLANTED)


def evolved(seed, features=100, **settings):
    evolution = Evolution(Genetic(**settings), range(features), range(features), seed)
    return evolution, evolution.run(planted)


def test_breeding_beats_random_subsets_on_the_same_budget():
    bred, drawn = (
        np.mean([planted(evolved(seed, budget=200, method=method)[1]) for seed in range(10)])
        for method in ("genetic", "random")
    )
    assert bred > drawn + 1


def test_the_budget_counts_distinct_genomes_and_the_seed_decides_them():
    asked = []
    Evolution(Genetic(budget=50), range(100), [], 1).run(lambda g: asked.append(g) or planted(g))
    assert len(set(asked)) == len(asked) == 50
    assert list(evolved(1, budget=50)[0].scores) == asked != list(evolved(2, budget=50)[0].scores)


@pytest.mark.parametrize("features", [1, 2, 3])
def test_a_small_space_ends_early_with_the_smallest_of_equals(features):
    evolution, winner = evolved(0, features)
    assert len(evolution.scores) == 2**features - 1 and len(winner) == 1


def test_tables_hold_every_genome_and_each_genes_share():
    evolution, winner = evolved(0, budget=40)
    tables = evolution.tables(np.array([f"m{j}" for j in range(100)], object))
    assert tables["generations"]["evaluations"].tolist() == [16, 32, 40]
    assert tables["generations"]["best"][-1] == tables["genomes"]["score"].max() == planted(winner)
    genes, listed = tables["genes"], [text.split("; ") for text in tables["genomes"]["features"]]
    assert genes["share"][0] == np.mean([genes["feature"][0] in genome for genome in listed])
    assert set(genes["feature"][genes["chosen"]]) == {f"m{gene[0]}" for gene in winner}
