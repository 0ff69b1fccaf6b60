import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.benchmarks.plain_simca import PlainSIMCA
from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.simca import SIMCA
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def simulated(rows=60, features=8, classes=2, shift=3.0):
    y = np.arange(rows) % classes
    X = np.random.default_rng(rows).normal(size=(rows, features))
    X[:, :3] *= 3
    X[:, -1] += shift * y
    return Dataset(
        X, y, Classes(tuple("abc"[:classes])), Columns.of([f"x{j}" for j in range(features)])
    )


def test_it_reproduces_mdatools(shared):
    def read(name, **options):
        return pd.read_csv(shared / "reference/mdatools" / name, sep=";", decimal=",", **options)

    barolo, wines = (read(name).iloc[:, 1:] for name in ("wines_baro.csv", "wines_full.csv"))
    X, names = barolo.iloc[:, 1:].to_numpy(float), barolo.columns[1:]
    model = SIMCA(6).learn(Dataset(X, np.zeros(59, int), Classes(("Barolo",)), Columns.of(names)))
    limits = pd.DataFrame(model.details()["simca_limits"]).iloc[0]
    assert (limits.score_freedom, limits.residual_freedom) == (7, 6)
    assert limits.critical == pytest.approx(22.3620315, abs=1e-6)
    for table, name, skip in ((barolo, "train", 27), (wines, "full", 45)):
        ours = pd.DataFrame(model.row_details(table.iloc[:, 1:].to_numpy(float))["simca_distances"])
        theirs = read(f"ddsimca-case1-{name}.csv", skiprows=skip)
        np.testing.assert_allclose(ours.iloc[:, 2:5], theirs[["h/h0", "q/q0", "f"]], rtol=1e-5)
        assert ours.accepted.tolist() == (theirs.decision == "in").tolist()
    member = wines.Category == "Barolo"
    assert ours.accepted[member].mean() == pytest.approx(0.93220, abs=1e-5)
    assert 1 - ours.accepted[~member].mean() == pytest.approx(0.97479, abs=1e-5)


@given(st.integers(24, 60), st.integers(6, 40), st.integers(2, 3))
def test_every_candidate_of_one_fit_equals_scikit_learn(rows, features, classes):
    data, new = simulated(rows, features, classes), simulated(rows + 1, features, classes).X * 0.8
    candidates, model = [{"n_components": count} for count in (1, 2, 4)], SIMCA(scale=False)
    expected = [PlainSIMCA(**c).fit(data.X, data.y).accepts(new) for c in candidates]
    np.testing.assert_array_equal(
        model.varied(candidates[1]).fit(data.X, data.y).accepts(new), expected[1]
    )
    chosen = np.where(np.sum(expected, axis=2) == 1, np.argmax(expected, axis=2), classes)
    np.testing.assert_array_equal(model.try_verdicts(data, new, candidates).argmax(axis=2), chosen)
    separate = [model.varied(c).learn(data).probabilities(new) for c in candidates]
    np.testing.assert_allclose(model.try_candidates(data, new, candidates), separate)


def test_a_row_may_be_in_no_class_or_in_several():
    data = simulated(200)
    model = SIMCA(3).fit(data.X, data.y)
    rows = np.zeros((4, 8))
    rows[:, -1] = [-2, 1.5, 5, 30]
    assert model.accepts(rows).astype(int).tolist() == [[1, 0], [1, 1], [0, 1], [0, 0]]
    assert model.predict(rows[[0, 2]]).tolist() == [0, 1]


def test_discrimination_power_finds_the_shifted_feature():
    model = SIMCA(3, scale=False).learn(simulated(200))
    assert model.importance()[-1] > 2
    np.testing.assert_allclose(model.importance()[3:-1], 1, atol=0.2)
    assert model.class_importance().argmax(axis=1).tolist() == [7, 7]


def test_a_feature_that_one_class_lacks_still_tells_them_apart():
    data = simulated(shift=0)
    data.X[:, 4] = np.where(data.y, 5 + 0.1 * data.X[:, 4], 0.1)
    accepted = SIMCA().fit(data.X, data.y).accepts(data.X)
    assert accepted[data.y == 0, 0].mean() > 0.8
    assert accepted[data.y == 1, 0].mean() < accepted[data.y == 0, 0].mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", [(0, 9, 9), (1, 2, 9), (1, 1, 1)])
def test_tiny_and_absent_classes_and_too_many_components(sizes):
    data = simulated(sum(sizes), 4, 3)
    model = SIMCA(50).learn(
        Dataset(data.X, np.repeat([0, 1, 2], sizes), data.outcome, data.columns)
    )
    probabilities = model.probabilities(data.X + 0.1)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.isfinite(model.importance()).all()
    components = model.details()["simca_limits"]["components"]
    assert components.tolist() == [min(max(size - 2, 0), 3) for size in sizes]
    assert sizes[0] or not probabilities[:, 0].any()


@pytest.mark.parametrize("setting", [{"n_components": 0}, {"alpha": 5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SIMCA(**setting).learn(simulated())
