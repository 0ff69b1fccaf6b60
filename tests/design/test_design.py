from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmray import InputError, simulate
from mmray.design.job import prepare
from mmray.design.permutations import Exchange
from mmray.design.splits import Sampler
from mmray.stats.folds import holdout, kfold
from mmray.study.loading import load_study

SEEDS = st.integers(0, 10**6)


def job_of(table, cohort=None, **settings):
    cohorts = {"c": {"table": table, "id": "id", "label": "label"} | (cohort or {})}
    study = {"protocol": "multimodal", "models": ["plsda"], "cohorts": cohorts} | settings
    return prepare(load_study(study))


def sampler_of(job):
    [task] = job.tasks.values()
    return Sampler(task, job.matrices["c"])


def families(rng):
    """Groups of one to three rows in two batches, some of whose labels vary."""
    groups = np.repeat(np.arange(30), rng.integers(1, 4, 30))
    y = groups % 2 ^ (rng.random(len(groups)) < 0.15)
    return y, groups, groups // 15


@given(SEEDS)
def test_no_split_divides_a_group_and_folds_test_every_row_once(seed):
    rng = np.random.default_rng(seed)
    y, groups, _ = families(rng)
    folds = kfold(y, groups, 4, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    for train, test in [*folds, holdout(y, groups, 0.3, rng)]:
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == {0, 1}


@given(SEEDS, st.integers(3, 40), st.integers(3, 40))
def test_a_holdout_keeps_the_class_shares(seed, controls, cases):
    y = np.repeat([0, 1], [controls, cases])
    tested = np.bincount(y[holdout(y, None, 0.3, np.random.default_rng(seed)).test])
    assert np.abs(tested - 0.3 * np.array([controls, cases])).max() <= 0.5 + 1e-9


@given(SEEDS)
def test_permutations_respect_groups_and_batches(seed):
    rng = np.random.default_rng(seed)
    y, groups, batches = families(rng)
    exchange = Exchange(y, groups, batches)

    def make_up(labels):
        kinds = ((batches[groups == g][0], g, sorted(labels[groups == g])) for g in range(30))
        return Counter((b, own[0]) if len(set(own)) == 1 else (b, g, *own) for b, g, own in kinds)

    assert make_up(exchange.labels(rng)) == make_up(y)
    order = exchange.rows(rng)
    assert sorted(order) == list(range(len(y)))
    assert (batches[order] == batches).all()
    assert all(len(set(groups[order][groups == g])) == 1 for g in range(30))


def test_every_order_of_the_labels_is_equally_likely():
    exchange, rng = Exchange(np.arange(3), None, None), np.random.default_rng(0)
    counts = Counter(tuple(exchange.labels(rng)) for _ in range(1200))
    assert len(counts) == 6
    assert max(abs(count - 200) for count in counts.values()) < 45


def test_more_repeats_or_permutations_keep_the_cells_and_other_data_do_not():
    table = simulate(40, 5)
    first = job_of(table, splits={"repeats": 2}, permutations=0)
    more = job_of(table, splits={"repeats": 4}, permutations=9)
    assert first.series[0].key == more.series[0].key
    assert (sampler_of(first).split(1).test == sampler_of(more).split(1).test).all()
    changed = [
        job_of(table.assign(metabolite_001=table["metabolite_001"] + 1)),
        job_of(table, splits={"test_size": 0.2}),
        job_of(table, seeds=[1]),
        job_of(table, preprocess={"metabolomics": ["log2"]}),
    ]
    assert len({job.series[0].key for job in [first, *changed]}) == 5


def test_three_blocks_give_the_clinical_block_with_each_other_one():
    blocks = {
        "nmr": {"columns": ["metabolite_001"]},
        "clinical": {"columns": ["age", "sex"]},
        "lipids": {},
    }
    modalities = [series.modality for series in job_of(simulate(40, 5), {"blocks": blocks}).series]
    assert modalities == [
        "clinical",
        "lipids",
        "nmr",
        "clinical+lipids",
        "clinical+nmr",
        "combined",
    ]


def test_external_validation_tests_on_the_named_batch_alone():
    table = simulate(60, 5).assign(site=np.random.default_rng(0).choice(["A", "B", "C"], 60))
    sampler = sampler_of(job_of(table, {"batch": "site"}, splits={"test_batches": "b"}))
    [(train, test)] = sampler.splits()
    assert set(sampler.task.ids[test]) == set(table["id"][table["site"] == "B"])
    assert len(train) + len(test) == 60


def test_a_class_too_small_to_split_is_refused():
    table = simulate(40, 5)
    table.loc[:1, "label"] = "rare"
    with pytest.raises(InputError, match="Class 'rare' has 2 samples"):
        job_of(table)
