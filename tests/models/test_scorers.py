"""The models of a continuous outcome and of survival."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge

from mmray.common.arrays import Columns
from mmray.fitting.ensembles.pipeline import as_columns
from mmray.fitting.ensembles.score_blend import RiskBlend, ValueBlend
from mmray.fitting.trainer import build_model
from mmray.models.continuous.linear import PLS, RidgeRegression
from mmray.models.survival.linear import ElasticNetCox
from mmray.models.survival.smooth import RidgeCox
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.dataset import Dataset
from mmray.outcomes.survival import Survival
from mmray.stats.cox import RiskSets
from mmray.study.catalogue import catalogue
from mmray.study.recipes import RecipeBook

EVERY = [
    (kind, name)
    for kind in ("continuous", "survival")
    for name, entry in catalogue(kind).items()
    if "members" not in entry
]


def rows(kind, count, seed, width=8):
    """The score is the first column less half of the second."""
    rng = np.random.default_rng(seed)
    X, columns = rng.normal(size=(count, width)), Columns.of([f"m{j}" for j in range(width)])
    score = X[:, 0] - 0.5 * X[:, 1]
    if kind == "continuous":
        return Dataset(X, 50 + score + 0.5 * rng.normal(size=count), Continuous("y"), columns)
    outcome = Survival("time", "event", 1.0)
    due, lost = rng.exponential(np.exp(-score)), rng.uniform(0, 4, count)
    return Dataset(X, outcome.encoded(np.minimum(due, lost), 1.0 * (due < lost)), outcome, columns)


@pytest.mark.parametrize(("kind", "name"), EVERY)
def test_each_model_finds_the_signal_and_copes_without_one(kind, name):
    model = build_model(RecipeBook([], kind).recipes(name)[name]).seeded(0)
    train, new = rows(kind, 150, 0), rows(kind, 500, 1)
    found = model.learn(train).predictions(new.X)
    assert new.outcome.scores(new.y, found, found > 0)[0] > (0.68 if kind == "survival" else 0.6)
    assert model.importance().argmax() == 0
    assert_allclose(model.predictions(new.X[3:5]), found[3:5])
    if kind == "survival":  # The chances of survival are calibrated in the large.
        free = new.y[:, 2] @ (new.y[:, 0] > 1) / 500
        assert found[:, 1].mean() == pytest.approx(free, abs=0.08)
    constant = model.learn(train.with_columns(np.ones_like(train.X), train.columns))
    assert np.ptp(constant.predictions(new.X), axis=0).max() == 0


def test_pls_and_ridge_are_scikit_learns():
    train, new = rows("continuous", 40, 0, 60), rows("continuous", 9, 1, 60).X
    tried = PLS().try_candidates(train, new, [{"n_components": count} for count in (1, 3)])
    for ours, count in zip(tried, (1, 3), strict=True):
        assert_allclose(
            ours[:, 0], PLSRegression(count, scale=False).fit(train.X, train.y).predict(new)
        )
    ours, theirs = (model(2.0).fit(train.X, train.y) for model in (RidgeRegression, Ridge))
    assert_allclose(ours.predict(new), theirs.predict(new))


def slope_of_the_likelihood(model, train):
    sets = RiskSets(*train.y.T[:2])
    return (sets.event - sets.expected(model.scores(train.X))[1]) @ train.X


@pytest.mark.parametrize("width", [8, 200])
def test_ridge_cox_is_at_the_optimum_for_some_penalty(width):
    train = rows("survival", 100, 0, width)
    model = RidgeCox().learn(train)
    slope = slope_of_the_likelihood(model, train)
    assert np.corrcoef(slope, model.coefficients_)[0, 1] > 0.99


def test_elastic_net_cox_is_at_its_optimum():
    train = rows("survival", 200, 0, 50)
    model = ElasticNetCox(ridge=0).learn(train)
    slope, used = slope_of_the_likelihood(model, train), model.coefficients_ != 0
    penalty = model.strength * np.sqrt(train.y[:, 1].sum() * 2 * np.log(51))
    assert_allclose(slope[used], penalty * np.sign(model.coefficients_[used]), 0.03)
    assert used[:2].all() and (abs(slope[~used]) < 1.03 * penalty).all()


@pytest.mark.parametrize(("kind", "blend"), [("continuous", ValueBlend), ("survival", RiskBlend)])
def test_a_blend_restores_a_timid_member_and_ignores_a_useless_one(kind, blend):
    train = rows(kind, 3000, 0)
    outputs, X = len(train.outcome.outputs), train.X
    members = {"timid": (X[:, 0] - 0.5 * X[:, 1]) / 1.5, "useless": X[:, 2]}
    side_by_side = as_columns(
        train, {name: np.tile(p[:, None], outputs) for name, p in members.items()}
    )
    assert_allclose(blend().learn(side_by_side).weights_, [1.5, 0], atol=0.1)


def test_ridge_coxs_left_out_risks_are_near_those_of_refits():
    train = rows("survival", 80, 0, 30)
    model = RidgeCox().learn(train)
    others = (train.rows(np.delete(np.arange(80), row)) for row in range(30))
    refits = [RidgeCox().learn(one).scores(train.X)[row] for row, one in enumerate(others)]
    gaps = [np.std(risk[:30] - refits) for risk in (model.left_out()[:, 0], model.scores(train.X))]
    assert gaps[0] < gaps[1] / 4
