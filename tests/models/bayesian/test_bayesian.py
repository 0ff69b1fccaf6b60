from itertools import product

import numpy as np
import pytest
from scipy.special import betaln, softmax
from scipy.stats import invgamma
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss, roc_auc_score

from mmray.common.arrays import Columns
from mmray.models.bayesian import gaussian_process, gibbs, kernel_ridge, regression
from mmray.models.bayesian.gaussian_process import GaussianProcess
from mmray.models.bayesian.kernel_ridge import NOISE_RATIOS
from mmray.models.bayesian.spike_slab import SpikeSlab
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.stats.kernels import gaussian_kernel

MODELS = [GaussianProcess(), SpikeSlab(random_state=0)]


def shifted(rows, width, classes=2, shift=1.5, seed=0):
    """Class k is raised in column k - 1."""
    y = np.arange(rows) % classes
    X = np.random.default_rng(seed).normal(size=(rows, width))
    X[:, : classes - 1] += shift * (y[:, None] == np.arange(1, classes))
    return X, y


class LeastSquares(regression.IndicatorRegression):
    weigh_blocks = False

    def regress(self, X, targets, blocks):
        self.centre_ = X.mean(axis=0)
        self.coefficients_ = np.linalg.lstsq(X - self.centre_, targets)[0]
        return targets - self.fitted(X)

    fitted, slopes = SpikeSlab.fitted, SpikeSlab.slopes


@pytest.mark.parametrize("classes", [2, 3])
def test_with_least_squares_the_probabilities_are_those_of_lda(classes, monkeypatch):
    monkeypatch.setattr(regression, "LEAST_RESIDUAL", 1e-9)
    X, y = shifted(90, 4, classes)
    X, y = X[(y > 0) | (np.arange(90) > 40)], y[(y > 0) | (np.arange(90) > 40)]
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(LeastSquares().fit(X, y).predict_proba(X), expected, atol=1e-5)


def test_the_ridge_path_matches_refitting_without_each_row():
    X, y = shifted(14, 3)
    centring = np.eye(14) - 1 / 14
    kernel = centring @ gaussian_kernel(X / 3, X / 3) @ centring
    targets = y - y.mean()
    evidence, duals = kernel_ridge.ridge_path(kernel.copy(), targets[:, None])
    contrasts = np.linalg.eigh(centring)[1][:, 1:]
    expected = []
    for at, ratio in enumerate(NOISE_RATIOS):
        covariance = kernel + ratio * np.eye(14)
        within, seen = contrasts.T @ covariance @ contrasts, contrasts.T @ targets
        misfit = seen @ np.linalg.solve(within, seen)
        expected.append(-6.5 * np.log(misfit) - np.linalg.slogdet(within)[1] / 2)
        np.testing.assert_allclose(covariance @ duals[at, :, 0], targets, atol=1e-9)
        solved, residuals = kernel_ridge.ridge_fit(kernel.copy(), targets[:, None], ratio)
        np.testing.assert_allclose(solved, duals[at], atol=1e-8)
        for row in (0, 9):
            rest = np.arange(14) != row
            flat = covariance + 1e6  # A flat prior on the intercept.
            fitted = flat[row, rest] @ np.linalg.solve(flat[rest][:, rest], targets[rest])
            assert residuals[row, 0] == pytest.approx(targets[row] - fitted, abs=1e-4)
    np.testing.assert_allclose(evidence, expected, atol=1e-8)


def test_process_importance_is_the_size_of_the_numerical_gradient():
    X, y = shifted(30, 5)
    X += 2 * X[:, [4]]  # A strong axis, for the metric to damp.
    model = GaussianProcess().fit(X, y)
    slopes = [(model.fitted(X + d) - model.fitted(X - d)) / 2e-5 for d in 1e-5 * np.eye(5)]
    assert model.metrics_[0][1].size
    np.testing.assert_allclose(
        model.feature_importances_, np.sqrt(np.mean(np.square(slopes), axis=(1, 2))), rtol=1e-5
    )


def test_rows_dealt_into_parts_predict_about_the_same(monkeypatch):
    (X, y), (new, _) = shifted(300, 4), shifted(200, 4, seed=1)
    whole = GaussianProcess().fit(X, y).predict_proba(new)
    monkeypatch.setattr(gaussian_process, "MOST_ROWS", 120)
    assert np.abs(GaussianProcess().fit(X, y).predict_proba(new) - whole).mean() < 0.04


@pytest.mark.parametrize("most_rows", [1_000, 150])
@pytest.mark.parametrize("classes", [2, 3])
def test_rows_left_out_are_predicted_as_well_as_new_ones(classes, most_rows, monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_ROWS", most_rows)
    (X, y), (new, labels) = shifted(450, 150, classes), shifted(3_000, 150, classes, seed=1)
    model = GaussianProcess().fit(X, y)
    unseen = log_loss(labels, model.predict_proba(new))
    assert log_loss(y, model.left_out()) == pytest.approx(unseen, abs=0.05)
    assert log_loss(y, model.predict_proba(X)) < unseen - 0.05


@pytest.mark.parametrize("width", [1, 4, 400])
@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_single_precision_and_the_kept_fit_change_no_prediction(width, noise, monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_ROWS", 350)
    X, y = shifted(500, width)
    y = y if noise else 1 * (X[:, 0] > 0.5)
    tolerance = 2e-3 if noise else 0.01  # Without noise the probabilities are steep.
    single = GaussianProcess(0.1).fit(X, y)
    np.testing.assert_allclose(single.in_sample(X), single.probabilities(X), atol=tolerance)
    importances = single.importance()
    monkeypatch.setattr(gaussian_process, "LOT_ROWS", 500)
    double = GaussianProcess(0.1).fit(X, y)
    np.testing.assert_allclose(double.in_sample(X), double.probabilities(X), atol=1e-9)
    np.testing.assert_allclose(single.probabilities(X), double.probabilities(X), atol=tolerance)
    np.testing.assert_allclose(single.left_out(), double.left_out(), atol=tolerance)
    np.testing.assert_allclose(importances, double.importance(), atol=tolerance)


@pytest.mark.parametrize("width", [4, 300])
def test_a_likelihood_taken_in_lots_predicts_as_well_as_the_whole(width, monkeypatch):
    (X, y), (new, labels) = shifted(700, width), shifted(2_000, width, seed=1)
    in_lots = GaussianProcess().fit(X, y).predict_proba(new)
    monkeypatch.setattr(kernel_ridge, "LOT_ROWS", 700)
    whole = GaussianProcess().fit(X, y).predict_proba(new)
    assert log_loss(labels, in_lots) == pytest.approx(log_loss(labels, whole), abs=0.005)


def test_one_far_row_among_many_leaves_the_process_finite():
    X = np.random.default_rng(0).normal(size=(1_100, 1))
    X[1] = 1e4
    model = GaussianProcess().fit(X, X[:, 0] > 0)
    assert roc_auc_score(X[:, 0] > 0, model.left_out()[:, 1]) > 0.5
    assert np.isfinite(model.predict_proba(X)).all()


def test_the_sampler_matches_the_posterior_summed_over_every_subset():
    X, y = shifted(24, 3, shift=1.2)
    X, y = X - X.mean(axis=0), (y - y.mean()) / y.std()
    shares = (np.arange(60) + 0.5) / 60
    noises = np.geomspace(0.1, 4, 60)
    effects = invgamma.ppf(shares, gibbs.EFFECT_PRIOR[0] / 2, scale=gibbs.EFFECT_PRIOR[1] / 2)
    noise, effect = (grid.ravel() for grid in np.meshgrid(noises, effects))
    prior = invgamma.logpdf(noise, gibbs.NOISE_PRIOR[0] / 2, scale=gibbs.NOISE_PRIOR[1] / 2)
    logs, means = [], []
    for subset in product([0, 1], repeat=3):
        used = X * subset
        precision = used.T @ used + (noise / effect)[:, None, None] * np.eye(3)
        mean = np.linalg.solve(precision, used.T @ y)
        determinant = np.linalg.slogdet(precision * (effect / noise)[:, None, None])[1]
        fit = -(23 * np.log(noise) + determinant + (24 - mean @ (used.T @ y)) / noise) / 2
        size = betaln(1 + sum(subset), gibbs.UNUSED + 5 - sum(subset))
        logs.append(fit + size + prior + np.log(noise))
        means.append(mean)
    expected = np.einsum("sg,sgj->j", softmax(logs), means)
    found, _, _ = gibbs.sample_posterior(
        X.T @ X, X.T @ y, 24, np.array([0, 3]), np.array([5]), 200_000, 0
    )
    np.testing.assert_allclose(found, expected, atol=0.004)


def test_a_few_columns_are_found_among_thousands():
    X, y = shifted(90, 3_000, classes=3, shift=2.5)
    model = SpikeSlab(random_state=0).fit(X, y)
    assert set(model.feature_importances_.argsort()[-2:]) == {0, 1}
    assert model.inclusion_[0, 1] > 0.9


@pytest.mark.parametrize("classes", [2, 3])
def test_attributions_add_up_to_the_fitted_indicator(classes):
    X, y = shifted(40, 4, classes)
    model = SpikeSlab(random_state=0).fit(X, y)
    expected = model.fitted(X)[np.arange(40), y * (classes > 2)]
    np.testing.assert_allclose(model.attributions(X, y).sum(axis=1), expected)


def test_the_process_learns_a_difference_in_spread():
    (X, y), (new, labels) = shifted(120, 3, shift=0), shifted(200, 3, shift=0, seed=1)
    model = GaussianProcess().fit(X * (0.4 + y[:, None]), y)
    assert roc_auc_score(labels, model.predict_proba(new * (0.4 + labels[:, None]))[:, 1]) > 0.9


def test_weighing_keeps_a_small_block_from_drowning():
    (X, y), (new, labels) = shifted(80, 1_000), shifted(400, 1_000, seed=1)
    columns = Columns.of(list(map(str, range(1_000))), ["small"] * 3 + ["wide"] * 997)
    train = Dataset(X, y, Classes(("a", "b")), columns)
    weighed, plain = (
        roc_auc_score(
            labels, GaussianProcess(weigh_blocks=on).learn(train).probabilities(new)[:, 1]
        )
        for on in (True, False)
    )
    assert weighed > 0.8 > 0.7 > plain


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "X", [np.ones((4, 2)), np.array([[0.0], [0], [1], [1]]), np.eye(4), np.eye(4)[:, :1]]
)
def test_degenerate_rows_and_an_absent_class_give_probabilities(model, X):
    train = Dataset(
        X, np.array([0, 0, 2, 2]), Classes(tuple("abc")), Columns.of("wxyz"[: X.shape[1]])
    )
    fitted = model.varied({}).learn(train)
    probabilities = fitted.probabilities(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert not probabilities[:, 1].any()
    assert np.isfinite(fitted.importance()).all()
