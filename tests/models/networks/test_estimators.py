import os
import subprocess
import sys

import numpy as np
import pytest

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.networks import CNN1D, CNN2D, estimators, graph
from mmray.models.networks.architecture import line
from mmray.models.networks.schedule import Schedule
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset

both = pytest.mark.parametrize("network", [CNN1D, CNN2D])


def simulated(rows=60, features=7, classes=("a", "b"), groups=None):
    y = np.arange(rows) * 2 // rows
    X = np.random.default_rng(0).normal(size=(rows, features))
    X[:, -1] += 6 * y
    return Dataset(X, y, Classes(classes), Columns.of([f"x{j}" for j in range(features)]), groups)


def test_a_planted_feature_is_learned_and_raises_the_case_class():
    data = simulated()
    model = CNN1D(epochs=45, learning_rate=0.01, random_state=0).learn(data)
    case = model.probabilities(data.X)[:, 1]
    assert np.mean((case > 0.5) == data.y) > 0.9
    assert model.importance().argmax() == 6
    assert np.corrcoef(model.attributions(data.X, data.y)[:, 6], data.y)[0, 1] > 0.8
    assert list(model.details()["epochs"]) == [
        *("epoch", "loss", "accuracy", "val_loss", "val_accuracy")
    ]


@both
def test_a_seed_decides_everything(network):
    data = simulated()
    first = network(epochs=10, random_state=1).learn(data)
    other = network(epochs=10, random_state=2).learn(data)
    again = network(epochs=10, random_state=1).learn(data)
    again.attributions(data.X[:5], data.y[:5])
    assert np.array_equal(first.probabilities(data.X), again.probabilities(data.X))
    assert np.array_equal(first.importance(), again.importance())
    assert not np.allclose(first.importance(), other.importance())


def test_similar_row_counts_share_one_graph():
    CNN1D(epochs=10).learn(simulated(60))
    traced = graph._loop.cache_info().misses
    for rows in (41, 66, 109):
        CNN1D(epochs=10).learn(simulated(rows))
    assert graph._loop.cache_info().misses == traced


def test_validation_rows_are_stratified_whole_groups_and_never_trained_on(monkeypatch):
    drawn, draw = [], Schedule.draw
    monkeypatch.setattr(Schedule, "draw", lambda *args: drawn.append(args) or draw(*args))
    data = simulated(groups=np.arange(60) // 3)
    model = CNN1D(epochs=10, random_state=0).learn(data)
    fitted, held = drawn[0][:2]
    assert np.bincount(data.y[held]).tolist() == [9, 9]
    assert not set(data.groups[fitted]) & set(data.groups[held])
    data.X[held] += 5
    changed = CNN1D(epochs=10, random_state=0).learn(data)
    assert all(map(np.array_equal, model.weights_, changed.weights_))


def test_dropout_keeps_four_units_in_five():
    schedule = Schedule.draw(
        np.arange(40), np.arange(0), 50, 32, line(7, 2), np.random.default_rng(0)
    )
    kept = (schedule.kept[schedule.real][:, None] >> np.arange(64)) & 1
    np.testing.assert_allclose(kept.mean(axis=0), 0.8, atol=0.04)


def test_training_rows_are_explained_only_when_asked_and_once(monkeypatch):
    calls, explain = [], estimators.expected_gradients
    monkeypatch.setattr(estimators, "expected_gradients", lambda *a: calls.append(a) or explain(*a))
    data = simulated()
    model = CNN1D(epochs=10).learn(data)
    assert not calls
    assert np.array_equal(np.abs(model.attributions(data.X, data.y)).mean(0), model.evidence())
    assert len(calls) == 1


@both
def test_one_feature_an_absent_class_and_no_validation(network):
    data = simulated(features=1, classes=("a", "b", "c"))
    model = network(epochs=10, validation_fraction=0, random_state=0).learn(data)
    np.testing.assert_allclose(model.probabilities(data.X) @ np.ones(3), 1)
    assert np.isfinite(model.importance()).all()
    assert np.isnan(model.history_["val_loss"]).all()


@pytest.mark.parametrize(
    "setting",
    [{"epochs": 0}, {"batch_size": 2.5}, {"learning_rate": 0}, {"validation_fraction": 1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CNN1D(**setting).learn(simulated())


def test_overflow_is_a_failure():
    data = simulated()
    with pytest.raises(InputError, match="overflowed"), np.errstate(over="ignore"):
        CNN1D(epochs=10).fit(data.X * 1e39, data.y)


def test_tensorflow_loads_late_silently_on_one_thread_and_without_keras():
    script = """
import sys
from mmray.models.networks import CNN2D
assert "tensorflow" not in sys.modules
CNN2D(epochs=50).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
assert "keras" not in sys.modules
assert sys.modules["tensorflow"].config.threading.get_intra_op_parallelism_threads() == 1
"""
    env = {k: v for k, v in os.environ.items() if not k.startswith("TF_")} | {
        "OMP_NUM_THREADS": "1"
    }
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
