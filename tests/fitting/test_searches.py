from dataclasses import replace

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from mmray.common.arrays import Columns
from mmray.fitting import selection
from mmray.fitting.smote import oversample
from mmray.fitting.trainer import Trainer
from mmray.models.members.svm import KernelSVM
from mmray.outcomes.class_metrics import auc
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Recipe, Smote

BAYES = "mmray.models.members.simple.NaiveBayes"
SEARCH = {"space": {"var_smoothing": [1, 0.01]}}


def cohort(rows=60, width=30, shift=1.5, seed=0):
    y = (np.arange(rows) % 3 == 0).astype(np.int64)
    X = np.random.default_rng(seed).normal(size=(rows, width))
    X[:, 1] += shift * y
    return Dataset(X, y, Classes(("a", "b")), Columns.of([f"m{j}" for j in range(width)]))


def trainer(data, estimator=BAYES, **settings):
    return Trainer(Recipe(estimator=estimator, **settings), data.columns)


def test_selection_and_smote_equal_a_pipeline_built_by_hand():
    data, new = cohort(), cohort(seed=1).X
    select = {
        "top": 4,
        "by": "sklearn.ensemble.ExtraTreesClassifier",
        "params": {"n_estimators": 9},
    }
    ours = trainer(data, select=select, smote={"rows": 100}).fit(data, 7)
    ranker = ExtraTreesClassifier(9, random_state=7)
    theirs = make_pipeline(
        SelectFromModel(ranker, max_features=4, threshold=-np.inf),
        SMOTE(sampling_strategy={0: 50, 1: 50}, random_state=7),
        GaussianNB(),
    )
    np.testing.assert_allclose(ours.predictions(new), theirs.fit(data.X, data.y).predict_proba(new))
    assert ours.tables["selection"]["feature"][0] == "m1"


@pytest.mark.parametrize(("rows", "width"), [(24, 300), (1800, 4)])
def test_smote_gives_the_rows_of_imbalanced_learn(rows, width):
    y = np.arange(rows) % 4 % 3
    data = replace(cohort(rows=rows, width=width), y=y, outcome=Classes(("a", "b", "c")))
    ours = oversample(data, Smote(rows=3 * rows, neighbours=3), 5)
    theirs = SMOTE(sampling_strategy=dict.fromkeys(range(3), rows), k_neighbors=3, random_state=5)
    X, y = theirs.fit_resample(data.X, data.y)
    np.testing.assert_allclose(ours.X, X)
    np.testing.assert_array_equal(ours.y, y)


def test_smote_reduces_its_neighbours_and_keeps_categories_whole():
    data = cohort(rows=9, width=3)
    data.X[:, 0] = np.arange(9) % 2 * 2
    columns = Columns.of(["site", "a", "b"], levels=[("x", "y", "z"), None, None])
    grown = oversample(replace(data, columns=columns, groups=np.arange(9)), Smote(rows=20), 0)
    assert np.bincount(grown.y).tolist() == [10, 10] and set(grown.X[:, 0]) == {0, 2}
    assert grown.table()["neighbours"] == 2 and len(set(grown.groups)) == 20


def test_synthetic_rows_do_not_make_a_calibrated_model_sure_of_noise():
    data = cohort(rows=30, width=200, shift=0)
    model = KernelSVM().learn(oversample(data, Smote(rows=100), 0))
    new = StandardScaler().fit_transform(cohort(width=200, shift=0, seed=1).X)
    assert np.abs(model.predictions(new) - 0.5).mean() < 0.2


def test_out_of_fold_rows_are_unseen_by_every_search():
    settings = {"select": {"top": 20}, "genetic": {"budget": 20}, "smote": True, "search": SEARCH}
    held_out, fitness = [], []
    for seed in range(6):
        data = cohort(rows=45, width=100, shift=0, seed=seed)
        nested = trainer(data, out_of_fold=3, **settings)
        held_out.append(auc(nested.out_of_fold(data, seed)[:, 1], data.y == 1))
        assert nested.fits == 3 * (3 * (20 + 2) + 1)
        fitness.append(nested.fit(data, seed).tables["genomes"]["score"].max())
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.08) and np.mean(fitness) > 0.62


def test_a_choice_gives_the_same_pipeline_in_one_fit():
    data = cohort()
    data.X[:, 0] = 0
    settings = {"select": True, "genetic": {"budget": 20, "pairs": ["ratio"]}, "search": SEARCH}
    searched, again = trainer(data, **settings).fit(data, 3), trainer(data, **settings)
    repeated = again.fit(data, 3, searched.choice)
    assert again.fits == 1 and (repeated.predictions(data.X) == searched.predictions(data.X)).all()
    genes = searched.tables["genes"]
    assert set(searched.columns.names) == set(genes["feature"][genes["chosen"]])


def test_a_product_gene_finds_an_interaction_and_shares_its_importance():
    data = cohort(rows=120, width=5, shift=0)
    data = replace(data, y=(data.X[:, 1] * data.X[:, 3] > 0).astype(np.int64))
    logistic = "mmray.models.members.linear.Logistic"
    fitted = trainer(data, logistic, genetic={"pairs": ["product"]}).fit(data, 0)
    assert fitted.columns.names.tolist() == ["m1 * m3"]
    assert fitted.by_feature(np.ones(1)).tolist() == [0, 0.5, 0, 0.5, 0]


def test_a_remembered_ranking_serves_only_the_same_rows_and_settings():
    data = cohort(shift=0)
    other = replace(data, X=data.X[:, ::-1].copy())
    ranked = {"preprocess": {"metabolomics": ["normal_scores"]}}
    cases = [(data, 0, 3, {}), (data, 0, 5, {}), (data, 1, 3, {}), (other, 0, 3, {})]
    cases += [(data, 0, 3, ranked), (replace(data, y=data.y[::-1].copy()), 0, 3, {})]

    def fitted(rows, seed, top, settings):
        select = {"top": top, "by": "extra_trees", "params": {"n_estimators": 5}}
        pipeline = trainer(rows, select=select, **settings).fit(rows, seed)
        return pipeline.tables["selection"]["feature"].tolist(), pipeline.predictions(
            data.X
        ).tolist()

    together = [fitted(*case) for case in cases * 2]
    for case, first, second in zip(cases, together, together[len(cases) :], strict=False):
        selection._rankings.clear()
        assert first == second == fitted(*case)


@pytest.mark.parametrize(
    ("settings", "grouped", "fits"),
    [
        ({}, False, 1),
        ({}, True, 4),
        ({"select": {"top": 5}}, False, 4),
        ({"smote": True}, False, 4),
    ],
)
def test_a_fit_stands_in_for_folds_only_where_its_rows_left_out_are_unseen(settings, grouped, fits):
    data = replace(cohort(), groups=np.arange(60) // 2 if grouped else None)
    process = "mmray.models.bayesian.gaussian_process.GaussianProcess"
    member = Trainer(Recipe(estimator=process, out_of_fold=3, **settings), data.columns)
    held_out = member.fit_member(data, 0).held_out
    assert member.fits == fits
    assert auc(held_out[:, 1], data.y == 1) > 0.55


def test_folds_of_prepared_rows_match_whole_refits_where_scaling_changes_nothing():
    data = cohort()
    steps = {"preprocess": {data.columns.blocks[0]: ["autoscale"]}}
    member = trainer(data, out_of_fold=3, params={"var_smoothing": 1e-12}, **steps)
    np.testing.assert_allclose(member.fit_member(data, 0).held_out, member.out_of_fold(data, 0))
