import numpy as np
import pytest
import xgboost

from mmray.api import checked_job
from mmray.cohorts.simulate import simulate
from mmray.common.errors import InputError
from mmray.final import archive
from mmray.models.continuous.foreign import ForeignRegressor
from mmray.models.members.boosting_library import XGBoost
from mmray.store.migrations import update_study
from tests.models.members.test_members import cohort


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"gamma": 0.5, "colsample_bytree": 0.5, "subsample": 0.7, "reg_alpha": 1, "max_bin": 16},
        {"eta": 0.05, "monotone_constraints": (0, 0, 1), "num_parallel_tree": 2},
        {"tree_method": "exact", "max_depth": 2},
        {"booster": "dart", "rate_drop": 0.3},
        {"booster": "gblinear"},
    ],
    ids=lambda params: next(iter(params), "defaults"),
)
def test_it_gives_the_probabilities_of_the_library(params, classes):
    train, new = cohort(rows=600, classes=classes)
    params = params | {"n_estimators": 8, "random_state": 3, "n_jobs": 1}
    expected = xgboost.XGBClassifier(**params).fit(train.X, train.y).predict_proba(new)
    model = XGBoost(**params).learn(train)
    np.testing.assert_allclose(model.probabilities(new), expected, atol=1e-6)
    assert model.importance()[2] > 0


@pytest.mark.parametrize(("booster", "rounds"), [("gbtree", 12), ("dart", 16)])
def test_candidates_share_one_matrix_and_their_first_trees(monkeypatch, booster, rounds):
    train, new = cohort()
    fixed = {"subsample": 0.6, "colsample_bynode": 0.5, "booster": booster, "random_state": 1}
    candidates = [{"n_estimators": n, "max_depth": depth} for n in (2, 6) for depth in (1, 3)]
    expected = [
        xgboost.XGBClassifier(**fixed, **own).fit(train.X, train.y).predict_proba(new)
        for own in candidates
    ]
    matrices, update = [], xgboost.Booster.update
    monkeypatch.setattr(
        xgboost.Booster, "update", lambda b, m, i: (matrices.append(m), update(b, m, i))
    )
    found = XGBoost(**fixed).try_candidates(train, new, candidates)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert len(matrices) == rounds and len(set(map(id, matrices))) == 1


def test_it_is_saved_in_the_librarys_own_format(tmp_path):
    train, new = cohort()
    model = XGBoost(n_estimators=3).learn(train)
    archive.write(model, tmp_path / "model")
    assert b"skops" not in (tmp_path / "model").read_bytes()
    assert (archive.read(tmp_path / "model").probabilities(new) == model.probabilities(new)).all()


def test_a_saved_regressor_opens_without_being_trusted(tmp_path):
    train, new = cohort()
    model = ForeignRegressor(xgboost.XGBRegressor(n_estimators=3)).fit(train.X, train.X[:, 0])
    archive.write(model, tmp_path / "model")
    assert (archive.read(tmp_path / "model").predict(new) == model.predict(new)).all()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"gama": 1}, "Did you mean 'gamma'"),
        ({"colsample_bytree": 3}, "colsample_bytree"),
        ({"early_stopping_rounds": 5}, "search `n_estimators`"),
    ],
)
def test_a_bad_parameter_is_refused_before_any_work(params, message):
    cohorts = {"c": {"table": simulate(30, 5), "id": "id", "label": "label"}}
    settings = {"xgboost": {"params": params}}
    with pytest.raises(InputError, match=message):
        checked_job({"cohorts": cohorts, "models": ["xgboost"], "model_settings": settings})


@pytest.mark.parametrize(
    ("versions", "name"), [({}, "newton_boosting"), ({"xgboost": "3.2"}, "xgboost")]
)
def test_an_earlier_runs_rankers_and_meta_models_stay_on_the_kernel(versions, name):
    recipe = {"estimator": "x.Y", "select": {"by": "xgboost"}, "params": {"meta": "xgboost"}}
    update_study({"recipes": {"m": recipe}}, versions)
    assert recipe["select"]["by"] == recipe["params"]["meta"] == name
