"""The networks against plain Keras and the shap package, from the same weights."""

import numpy as np
import pytest

from experiments.benchmarks import keras_networks as plain
from mmray.models.networks import CNN1D, CNN2D, graph
from mmray.models.networks.architecture import line, square
from mmray.models.networks.explain import expected_gradients
from mmray.models.networks.schedule import Schedule


def simulated(rows, features, classes=2):
    y = np.arange(rows) % classes
    X = np.random.default_rng(0).normal(size=(rows, features))
    X[:, 2] += 3 * y
    return X, y


def twin(build, weights, n_features):
    model = build(n_features, len(weights[-1]))
    model.set_weights([w.reshape(k.shape) for w, k in zip(weights, model.weights, strict=True)])
    return model


@pytest.mark.parametrize(
    ("architecture", "build", "features", "classes", "compiled"),
    [
        (line, plain.cnn1d, 15, 3, True),
        (line, plain.cnn1d, 600, 2, False),  # So wide that a batch is taken in parts.
        (square, plain.cnn2d, 27, 2, False),
        (square, plain.cnn2d, 7, 2, False),
    ],
)
def test_training_follows_keras(architecture, build, features, classes, compiled, monkeypatch):
    monkeypatch.setattr(graph, "COMPILE_FROM_EPOCHS", 0 if compiled else 100)
    X, y = simulated(80, features, classes)
    rng, net = np.random.default_rng(1), architecture(features, classes)
    start, held = net.initial_weights(rng), np.arange(45, 80)
    schedule = Schedule.draw(np.arange(45), held, 3, 32, net, rng)
    weights, logits = graph.train(net, start, X, y, schedule, 0.001)

    model = twin(build, start, features)
    images, masks = plain.shaped(model, X), []
    if net.dropout:  # Keras drops the units that the schedule drew.
        model.layers[-2].call = lambda x, training=False: x * masks.pop() if training else x
    history = []
    for epoch in range(3):
        model.reset_metrics()
        for batch in (slice(0, 32), slice(32, 45)):
            rows, bits = schedule.rows[epoch].ravel()[batch], schedule.kept[epoch].ravel()[batch]
            masks.append(((bits[:, None] >> np.arange(64)) & 1) / 0.8)
            logs = model.train_step((images[rows], y[rows]))
        model.reset_metrics()
        checked = model.test_step((images[held], y[held]))
        history.append([log[name] for log in (logs, checked) for name in ("loss", "accuracy")])

    for ours, theirs, first in zip(weights, model.get_weights(), start, strict=True):
        assert np.abs(ours - first).max() > 1e-3
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), atol=2e-5)
    table = schedule.history(logits, y)
    ours = [table[name] for name in ("loss", "accuracy", "val_loss", "val_accuracy")]
    np.testing.assert_allclose(np.transpose(ours), np.array(history), rtol=1e-4)


@pytest.mark.parametrize(("features", "classes"), [(7, 2), (14, 2), (45, 3)])
def test_probabilities_and_grad_cam_equal_keras(features, classes):
    X, y = simulated(60, features, classes)
    ours = CNN2D(epochs=10, random_state=0).fit(X, y)
    model = twin(plain.cnn2d, ours.weights_, features)
    np.testing.assert_allclose(ours.predict_proba(X), model(plain.shaped(model, X)), atol=1e-5)
    expected = plain.grad_cam(model, X, y)
    assert expected.max() > 1e-3
    sign = np.where((y == 0) & (classes == 2), -1, 1)[:, None]
    np.testing.assert_allclose(ours.attributions(X, y), sign * expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:The structure of `inputs`", "ignore:The set_")
def test_expected_gradients_are_what_shap_estimates_and_as_precise():
    X, y = simulated(60, 7)
    ours = CNN1D(epochs=40, random_state=0).fit(X, y)
    model, rows = twin(plain.cnn1d, ours.weights_, 7), X[:20]
    np.testing.assert_allclose(ours.predict_proba(X), model(plain.shaped(model, X)), atol=1e-5)
    limit = expected_gradients(
        line(7, 2), ours.weights_, rows, np.ones(20, int), X, 3000, np.random.default_rng(0)
    )

    def error(values):
        return np.linalg.norm(values - limit) / np.linalg.norm(limit)

    runs = [plain.shap_values(model, X, rows, rseed=seed)[..., 1] for seed in range(4)]
    single = np.mean([error(run) for run in runs])
    assert error(np.mean(runs, axis=0)) < 0.6 * single < 0.1  # Four runs halve an unbiased error.
    assert error(ours.attributions(rows, y[:20])) < single
    case = ours.predict_proba(X)[:, 1]
    np.testing.assert_allclose(limit.sum(axis=1), case[:20] - case.mean(), atol=0.05)


@pytest.mark.parametrize(("architecture", "build"), [(line, plain.cnn1d), (square, plain.cnn2d)])
def test_initial_weights_span_what_keras_draws(architecture, build):
    weights = architecture(30, 2).initial_weights(np.random.default_rng(0))
    for ours, theirs in zip(weights, build(30, 2).get_weights(), strict=True):
        assert np.abs(ours).max() == pytest.approx(np.abs(theirs).max(), rel=0.25)
