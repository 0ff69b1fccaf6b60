"""The dry run's estimate follows the plan. A benchmark checks it against the clock."""

import pytest

import mmray
from mmray.api import checked_job
from mmray.design.cost import cell_seconds
from mmray.design.effort import effort
from mmray.evaluation.serial import evaluate_serially
from mmray.study.recipe import Recipe


def planned(rows=40, **study):
    cohort = {"table": mmray.simulate(rows, 8).filter(regex="id|label|met"), "label": "label"}
    return checked_job({"cohorts": {"c": cohort}, "splits": {"repeats": 2}, **study})


def test_a_cells_cost_grows_by_the_recipes_powers():
    recipe = Recipe(estimator="any", cost=0.5, growth=[2, 1])
    assert cell_seconds(recipe, 130, 120, grouped=False) == 0.5
    assert cell_seconds(recipe, 390, 260, grouped=False) == pytest.approx(0.5 * 9 * 2)
    half = recipe.model_copy(update={"train_share": 0.5})
    assert cell_seconds(half, 260, 120, grouped=False) == 0.5
    panel = Recipe(estimator="any", cost=0.5, select=True)
    assert cell_seconds(panel, 130, 50_000, grouped=False) == 0.5


def test_a_cell_that_several_models_share_counts_once():
    job = planned(models=["spike_slab", "ensemble"])
    assert effort(job, 1).cells == sum(map(len, evaluate_serially(job).values()))


def test_permutations_add_their_cost_which_cores_share():
    slow = {"models": ["plsda"], "model_settings": {"plsda": {"cost": 2, "growth": [0, 0]}}}
    none, many = planned(**slow, permutations=0), planned(**slow, permutations=100)
    for cpus in (1, 4):
        added = effort(many, cpus).seconds - effort(none, cpus).seconds
        assert added == pytest.approx(100 * 2 * 2 / cpus)
    assert effort(many, 4).gigabytes > effort(many, 1).gigabytes
