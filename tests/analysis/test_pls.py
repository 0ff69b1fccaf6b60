import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression

from mmray import simulate
from mmray.stats.pls import opls_scores, pls, squared_errors
from tests.in_process import run_in_process

QUICK = {"protocol": "rules", "models": ["lda"], "splits": {"repeats": 1}, "permutations": 0}
QUICK |= {"analyses": ["pls"], "preprocess": {"metabolomics": ["fifth_minimum", "log10"]}}


def run(table, **keys):
    spec = {"table": table, "label": "label", "ignore": ["age", "sex", "bmi", "crp", "smoker"]}
    return run_in_process(QUICK | {"cohorts": {"c": spec | keys}})


def gap(scores, labels):
    """The distance between two classes' means, in standard deviations within the classes."""
    classes = pd.Series(np.asarray(scores)).groupby(np.asarray(labels))
    return classes.mean().diff().abs().iloc[1] / classes.std().mean()


@given(st.integers(0, 99), st.sampled_from([4, 40]), st.sampled_from([1, 3]))
def test_every_set_of_targets_gets_scikit_learns_scores_and_errors(seed, width, targets):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(26, width)), rng.normal(size=(2, targets, 26))
    X, Y = X - X[:20].mean(axis=0), Y - Y[..., :20].mean(axis=2, keepdims=True)
    fit = pls(X, Y[..., :20], 3)
    for at in range(2):
        theirs = PLSRegression(3, scale=False, tol=1e-16, max_iter=9999).fit(X[:20], Y[at].T[:20])
        np.testing.assert_allclose(abs(fit.scores[:, at].T), abs(theirs.transform(X)), atol=1e-4)
        error = np.square(theirs.predict(X[20:]) - Y[at].T[20:]).sum()
        assert squared_errors(fit, Y[..., 20:])[-1, at] == pytest.approx(error, rel=1e-4)


def test_opls_scores_are_those_of_trygg_and_wolds_algorithm():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(25, 12)), rng.normal(size=20)
    X, y = X - X[:20].mean(axis=0), y - y.mean()
    left, weights, orthogonal = X.copy(), y @ X[:20] / np.linalg.norm(y @ X[:20]), []
    for _ in range(2):
        loadings = left[:20].T @ (left[:20] @ weights)
        aside = loadings - (loadings @ weights) * weights
        orthogonal.append(t := left @ aside / np.linalg.norm(aside))
        left -= np.outer(t, t[:20] @ left[:20] / (t[:20] @ t[:20]))
    found = opls_scores(pls(X, y[None, None], 3), y, 3)
    np.testing.assert_allclose(found, [left @ weights, orthogonal[0]], atol=1e-9)


def test_sacurine_has_the_values_of_ropls(shared):
    cohort = {"table": shared / "cohorts/sacurine/sacurine_dataMatrix.tsv", "label": "gender"}
    results = run_in_process(QUICK | {"cohorts": {"c": cohort}})
    row = results.pls_summary.query("chosen").iloc[0]
    assert (row["components"], round(row["r2x"], 3), round(row["r2y"], 2)) == (3, 0.275, 0.73)
    assert row["q2"] == pytest.approx(0.584, abs=0.04)
    assert row["p_value"] == 1 / 200
    assert results.pls_loadings["vip"][4] == pytest.approx(0.7034828)


def test_noise_separates_in_the_fitted_scores_alone():
    results = run(simulate(60, 300, metabolite_effect=0))
    scores, labels = results.pls_scores.groupby("scores"), results.samples["label"]
    for axis in ("t1", "predictive"):
        assert gap(scores.get_group("fitted")[axis], labels) > 2
        assert gap(scores.get_group("cross-validated")[axis], labels) < 0.8
    assert results.pls_summary["p_value"].min() > 0.05


def test_repeated_samples_stay_in_one_fold():
    once = simulate(30, 100, metabolite_effect=0).assign(person=lambda table: table["id"])
    results = run(pd.concat([once, once.assign(id=once["id"] + "b")]), id="id", group="person")
    assert results.pls_summary["q2"].max() < 0.2


def test_a_batch_that_goes_with_the_class_separates_nothing():
    table = simulate(80, 40, metabolite_effect=0)
    table["run"] = np.where((table["label"] == "case") ^ (table.index % 8 == 0), "A", "B")
    table.loc[table["run"] == "A", table.columns[7:27]] *= 5
    summary = run(table, batch="run").pls_summary
    assert summary["within_batches"].all() and summary["q2"].max() < 0.1


def test_the_folds_scores_of_three_classes_share_their_axes():
    results = run(simulate(90, 20, classes=3, informative=10, metabolite_effect=2))
    held_out, fitted = (rows[["t1", "t2"]] for _, rows in results.pls_scores.groupby("scores"))
    assert held_out.reset_index(drop=True).corrwith(fitted.reset_index(drop=True)).min() > 0.9
