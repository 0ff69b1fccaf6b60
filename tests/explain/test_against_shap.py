"""Each way of explaining a model, against shap's exact explainer."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier

from mmray.common.arrays import Columns
from mmray.explain import models
from mmray.explain.models import model_scores
from mmray.explain.pipelines import shap_values
from mmray.explain.scores import additive_scale
from mmray.fitting.ensembles.blend import Blend
from mmray.fitting.ensembles.pipeline import fit_ensemble
from mmray.models.foreign import Foreign
from mmray.models.members.boosting import NewtonBoosting
from mmray.models.members.boosting_library import XGBoost
from mmray.models.members.linear import Logistic
from mmray.models.members.mlp import MLP
from mmray.models.members.simple import NaiveBayes
from mmray.models.trees import RandomForest
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.study.recipes import RecipeBook

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 6)).round(1)  # Rounded, so that rows lie exactly on the trees' cuts.
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(0, 0.5, 60)
ROWS, BACKGROUND, NUMBERS = X[:4], X[20:], np.zeros(6, bool)


def exact(function, background):
    """Return (rows, columns, scores) from shap's KernelExplainer on every subset of the columns."""
    import shap

    explainer = shap.KernelExplainer(function, background)
    return explainer.shap_values(ROWS, nsamples=2**6, l1_reg=False, silent=True)


def fitted(model, classes=2):
    """Return the model, with its probabilities and its log odds as functions."""
    model.fit(X, np.digitize(SIGNAL, [0] if classes == 2 else [-0.6, 0.6]))
    logits = additive_scale("classes", classes).scores
    return (
        model,
        lambda A: model.predictions(A)[:, classes == 2 :],
        lambda A: logits(model.predictions(A)),
    )


@pytest.mark.parametrize(
    ("model", "classes", "on_log_odds", "error"),
    [
        (Logistic(), 2, True, 1e-9),
        (Logistic(), 3, True, 1e-9),
        (RandomForest(10, random_state=0), 2, False, 1e-6),
        (RandomForest(10, random_state=0), 3, False, 1e-6),
        (NewtonBoosting(10, max_depth=3), 2, True, 1e-6),
        (XGBoost(n_estimators=10, max_depth=3), 2, True, 1e-5),
        (
            Foreign(GradientBoostingClassifier(n_estimators=10), 0),
            2,
            True,
            0.01,
        ),  # shap rounds cuts
        (MLP(random_state=0), 2, False, 0.05),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_are_shaps(model, classes, on_log_odds, error):
    model, *scales = fitted(model, classes)
    found = model_scores(model, ROWS, BACKGROUND, NUMBERS)
    np.testing.assert_allclose(found.values, exact(scales[on_log_odds], BACKGROUND), atol=error)
    np.testing.assert_allclose(found.link(found.totals), model.predictions(ROWS), atol=1e-6)


def test_a_wide_models_values_are_shaps_against_the_average_row(monkeypatch):
    monkeypatch.setattr(models, "NARROW", 2)
    model, _, logits = fitted(NaiveBayes())
    expected = exact(logits, BACKGROUND.mean(axis=0, keepdims=True))
    np.testing.assert_allclose(model_scores(model, ROWS, BACKGROUND, NUMBERS).values, expected)
    monkeypatch.setattr(models, "MOST_STEPS", 3)
    grouped = model_scores(model, ROWS, BACKGROUND, NUMBERS).values
    np.testing.assert_allclose(grouped.sum(axis=1), expected.sum(axis=1))
    assert np.corrcoef(grouped.ravel(), expected.ravel())[0, 1] > 0.9


def test_a_blends_values_are_near_shaps():
    book = RecipeBook([{"model_settings": {"random_forest": {"params": {"n_estimators": 20}}}}])
    once = {"out_of_fold": 2, "search": {"method": "none"}}
    names = ("logistic", "random_forest", "gaussian_process")
    recipes = {name: book.recipes(name, once)[name] for name in names}
    train = Dataset(X, 1 * (SIGNAL > 0), Classes(("a", "b")), Columns.of(list("uvwxyz")))
    blend = fit_ensemble(Blend(), recipes, train, 0)
    found = shap_values(blend, BACKGROUND, ROWS, np.ones(len(ROWS), int)).values
    expected = exact(blend.predictions, BACKGROUND)[..., 1]
    assert np.abs(found - expected).max() < 0.25 * np.abs(expected).max()
