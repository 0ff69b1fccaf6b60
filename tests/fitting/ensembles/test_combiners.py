from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_curve

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.fitting.ensembles.estimators import DoubleWeightedVote, TopStack
from mmray.fitting.ensembles.pipeline import as_columns
from mmray.fitting.ensembles.stack import Stack
from mmray.fitting.ensembles.vote import Vote
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def opinions(skills, rows=80, classes=2, seed=0):
    """Members' probabilities, each leaning toward the truth by its skill."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % classes
    odds = [np.exp(rng.normal(size=(rows, classes)) + s * np.eye(classes)[y]) for s in skills]
    labels = Dataset(np.empty((rows, 0)), y, Classes(tuple("abcd"[:classes])), Columns.of([]))
    return as_columns(
        labels, {f"m{m}": o / o.sum(axis=1, keepdims=True) for m, o in enumerate(odds)}
    )


def cohort(rows=60, width=12, classes=2):
    X, y = np.random.default_rng(0).normal(size=(rows, width)), np.arange(rows) % classes
    X[:, 1] += 2.5 * y
    return X, y


def test_the_score_is_the_papers_sum_and_the_cut_off_is_youdens():
    train = opinions([1.5, 1, -1, 0.8])
    vote, expected = Vote().learn(train), np.zeros(80)
    for case in train.X.T[1::2]:
        accuracy = balanced_accuracy_score(train.y, case > 0.5)
        if accuracy >= 0.6:
            expected += np.where(case > 0.5, 1, -1) * accuracy * np.maximum(case, 1 - case)
    tables = vote.details() | vote.row_details(train.X)
    assert tables["vote_members"]["passed"].tolist() == [True, True, False, True]
    np.testing.assert_allclose(tables["vote_scores"]["score"], expected)
    np.testing.assert_allclose(tables["votes"]["vote"].reshape(4, -1).sum(axis=0), expected)
    false, true, _ = roc_curve(train.y, expected)
    called = vote.decide(vote.probabilities(train.X))
    assert 2 * balanced_accuracy_score(train.y, called) - 1 == pytest.approx(max(true - false))


def test_without_voters_every_row_gets_the_same_answer():
    train = opinions([-1, -1])
    vote = Vote().learn(train)
    assert (vote.probabilities(train.X) == 0.5).all() and vote.details()["vote_rule"]["voters"] == 0


def test_a_requested_sensitivity_holds_on_new_rows():
    new, reached = opinions([1, 1, 1], rows=400, seed=999), []
    for seed in range(100):
        vote = Vote(sensitivity=0.9).learn(opinions([1, 1, 1], rows=58, seed=seed))
        reached.append(vote.decide(vote.probabilities(new.X))[new.y == 1].mean())
    assert np.mean(reached) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("rows", "classes", "message"), [(36, 2, "needs 19 cases"), (90, 3, "two classes")]
)
def test_a_sensitivity_that_cannot_be_given_is_refused(rows, classes, message):
    with pytest.raises(InputError, match=message):
        Vote(sensitivity=0.95).learn(opinions([1], rows, classes))


def test_voting_among_four_classes_beats_its_members():
    vote, new = Vote().learn(opinions([1.2] * 7, 200, 4)), opinions([1.2] * 7, 400, 4, seed=1)
    assert vote.gate_ == pytest.approx(0.4)
    assert np.mean(vote.decide(vote.probabilities(new.X)) == new.y) > vote.accuracy_.max() + 0.1


def test_the_meta_model_learns_from_the_best_members_only():
    train = opinions([0, 2, -1, 1, 1.5])
    stack = Stack(meta="sklearn.linear_model.LogisticRegression", meta_params={"C": 3}).learn(train)
    best = train.X[:, [3, 7, 9]]
    expected = LogisticRegression(C=3).fit(best, train.y).predict_proba(best)
    np.testing.assert_allclose(stack.probabilities(train.X), expected)
    assert stack.details()["stack_members"]["rank"].tolist() == [4, 1, 5, 3, 2]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "ensemble",
    [
        DoubleWeightedVote(["lda", "knn", RidgeClassifier()], genetic_budget=6, folds=2),
        TopStack(["lda", "decision_tree", "knn"], top=2, n_features=4, folds=2),
    ],
)
def test_shap_values_add_up_to_the_prediction(ensemble, classes):
    X, y = cohort(classes=classes)
    ensemble.set_params(random_state=0, search=False).fit(X, y)
    values, base = ensemble.shap_values(X[:9], X)
    target = ensemble.predict(X[:9]) if classes > 2 else 1
    np.testing.assert_allclose(
        base + values.sum(axis=1), ensemble.predict_proba(X)[range(9), target], atol=1e-12
    )
    assert np.abs(values).mean(axis=0).argmax() == ensemble.feature_importances_.argmax() == 1


def test_sampled_shap_values_are_near_those_over_every_order():
    X, y = cohort(width=3)
    X[:, 0] += y
    stack = TopStack(["lda", "naive_bayes"], meta="logistic", n_features=None, random_state=0)
    stack.fit(X, y)
    exact = np.zeros((4, 3))
    for row, order in ((row, order) for row in range(4) for order in permutations(range(3))):
        mixed = X.copy()
        for feature in order:
            before = stack.predict_proba(mixed)[:, 1].mean()
            mixed[:, feature] = X[row, feature]
            exact[row, feature] += (stack.predict_proba(mixed)[:, 1].mean() - before) / 6
    np.testing.assert_allclose(stack.shap_values(X[:4], X).values, exact, atol=0.04)
