import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.plsda import PLSDA
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def dataset(rows=60, width=12, classes=2, seed=0, shift=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, width))
    X[:, :classes] += shift * np.eye(classes)[y] * np.arange(1, classes + 1)
    names = Columns.of([f"x{j}" for j in range(width)])
    return Dataset(X * rng.uniform(1, 9, width), y, Classes(tuple("abcd"[:classes])), names)


def test_matches_ropls_on_sacurine(shared):
    folder = shared / "cohorts" / "sacurine"
    X = pd.read_table(folder / "sacurine_dataMatrix.tsv", index_col=0).T
    y = pd.read_table(folder / "sacurine_sampleMetadata.tsv", index_col=0)["gender"]
    model = PLSDA(3).fit(X, y)
    assert model.feature_importances_[4] == pytest.approx(0.7034828, abs=1e-7)
    assert model.feature_importances_[2] == pytest.approx(0.994, abs=5e-4)
    explained = model.details()["components"]
    assert explained["r2x"].sum() == pytest.approx(0.275, abs=5e-4)
    assert explained["r2y"].sum() == pytest.approx(0.73, abs=5e-3)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([6, 90]))
def test_components_match_scikit_learn(seed, classes, width):
    data = dataset(41, width, classes, seed)
    ours = PLSDA(3).learn(data)
    theirs = PLSRegression(3, tol=1e-20, max_iter=20_000).fit(data.X, np.eye(classes)[data.y])
    np.testing.assert_allclose(abs(ours.loadings_), abs(theirs.x_loadings_.T), atol=1e-5)
    np.testing.assert_allclose(abs(ours.rotations_), abs(theirs.x_rotations_.T), atol=1e-5)


def test_probabilities_rise_with_the_pls_score():
    data, new = dataset(width=90), dataset(width=90, seed=1).X
    score = PLSRegression(2, scale=False).fit(data.X, data.y).predict(new)
    probability = PLSDA(2, scale=False).learn(data).probabilities(new)[:, 1]
    assert (np.diff(probability[np.argsort(score)]) > 0).all()


def test_probabilities_approach_the_linear_discriminant():
    data = dataset(6000, 3)
    data = data.rows(np.flatnonzero((data.y == 0) | (np.arange(6000) < 1500)))
    expected = LinearDiscriminantAnalysis().fit(data.X, data.y).predict_proba(data.X)
    np.testing.assert_allclose(PLSDA(3).learn(data).probabilities(data.X), expected, atol=2e-3)


def test_a_rare_class_is_still_predicted():
    data, new = dataset(200, 300), dataset(400, 300)
    data = data.rows(np.flatnonzero((data.y == 0) | (np.arange(200) < 30)))
    new = new.X[200:] / new.X.std(axis=0) * data.X.std(axis=0)
    assert PLSDA(1).fit(data.X, data.y).predict(new)[1::2].mean() > 0.5


@pytest.mark.parametrize("classes", [2, 3])
def test_candidates_equal_separate_fits(classes):
    data = dataset(width=4, classes=classes)
    for candidates in ([{"n_components": n} for n in (3, 1, 9)], [{"scale": False}, {}]):
        separate = [PLSDA(**c).learn(data).probabilities(data.X) for c in candidates]
        np.testing.assert_allclose(PLSDA().try_candidates(data, data.X, candidates), separate)


def test_candidates_make_the_same_calls_as_a_fit():
    data = dataset().rows(np.r_[:20, 20:60:2])
    model = PLSDA(2).learn(data)
    verdicts = PLSDA().try_verdicts(data, data.X, [{"n_components": 2}])[0]
    np.testing.assert_array_equal(verdicts, model.verdicts(data.X, model.probabilities(data.X)))


def test_components_stop_at_the_rank_and_constants_count_for_nothing():
    data = dataset()
    X = np.column_stack([data.X[:, 1], np.full(60, 0.1), 2 * data.X[:, 1]])
    model = PLSDA(3).fit(X, data.y)
    assert model.n_components_ == 1
    np.testing.assert_allclose(model.importance(), [1, 0, 1])
    empty = PLSDA().fit(X[:45, 1:2], data.y[:45])
    np.testing.assert_allclose(empty.predict_proba(X[:1, 1:2]), [[23 / 45, 22 / 45]])
    assert empty.importance() == [0]


@pytest.mark.parametrize("kept", [[0, 2], [1]])
def test_a_class_without_rows_is_never_predicted(kept):
    data = dataset(classes=3)
    model = PLSDA().learn(data.rows(np.flatnonzero(np.isin(data.y, kept))))
    probabilities = model.probabilities(data.X)
    np.testing.assert_allclose(probabilities[:, kept].sum(axis=1), 1)
    assert set(model.decide(probabilities)) == set(kept)


def test_evidence_keeps_the_magnitude_that_vip_loses():
    weak, strong = (PLSDA(1).learn(dataset(width=2, shift=shift)) for shift in (0.1, 2))
    assert np.linalg.norm(weak.importance()) == pytest.approx(np.linalg.norm(strong.importance()))
    assert strong.evidence().max() > 2 * weak.evidence().max()


def test_refuses_no_components():
    with pytest.raises(InputError, match="n_components"):
        PLSDA(0).learn(dataset())


@pytest.mark.parametrize("rows", [3, 41, 42, 43, 44])
def test_values_far_from_zero_lose_no_digits(rows):
    data = dataset(rows)
    X = np.round(data.X * 64) / 64  # Exact after the shift too
    near, far = (
        PLSDA(3).fit(X + offset, data.y).predict_proba(X + offset) for offset in (0, 2**26)
    )
    np.testing.assert_allclose(far, near, atol=1e-7)
