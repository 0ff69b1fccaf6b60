"""The list of findings and its figures, for each kind of outcome."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.stats import spearmanr, zscore

from mmray.report.answers.features import features
from mmray.report.encoding import packed, plain_columns
from mmray.report.labels import HEIGHT, WIDTH, placed, text_width
from mmray.report.lookup import lookup
from mmray.report.methods import methods
from mmray.report.task import tasks
from tests.analysis.test_effects import cohort
from tests.in_process import run_in_process
from tests.simulated import measured_study

QUICK = {"splits": {"repeats": 3}, "panels": False, "learning_curve": False, "final": False}
QUICK |= {"sets": False, "signal_permutations": 199}


@pytest.fixture(scope="module")
def results():
    spec = {"table": cohort(), "id": "id", "label": "label", "ignore": ["couple"], "group": "none"}
    return run_in_process(QUICK | {"models": ["lda"], "cohorts": {"c": spec}})


def test_the_first_screen_says_what_survives_adjustment_and_what_the_models_use(results):
    answer = features(tasks(results)[0], True)
    before = (results.effects.query("adjusted_for == ''")["q_value"] <= 0.05).sum()
    assert (answer.question, answer.verdict) == ("Which metabolites differ?", "4 of 30.")
    assert f"Of {before} found without adjustment, 4 survive it." in answer.detail
    assert "The models rely on them all. They also rely on m" in answer.detail


def test_the_volcano_names_only_findings_adjusted_or_not(results):
    adjusted = results.figure("volcano").table.set_index("feature")
    plain = results.figure("volcano", adjustment="unadjusted").table.set_index("feature")
    assert set(adjusted["label"].dropna()) == {"m0", "m1", "m2", "m3"}
    assert (adjusted["verdict"]["m5"], plain["verdict"]["m5"]) == ("no finding", "higher")
    assert len(adjusted) == len(plain) == 30


def test_the_heat_map_has_scipys_order_and_a_bar_for_each_covariate(results):
    table = results.figure("clustered_heatmap").table
    tiles = table[table["part"] == "metabolite"]
    Z = np.log2(results.values("c")[["m0", "m1", "m2", "m3"]]).apply(zscore)
    np.testing.assert_allclose(tiles.pivot_table("value", "id", "feature"), Z, atol=0.006)
    leaves = dendrogram(linkage(Z, "ward"), no_plot=True)["leaves"]
    assert list(tiles.sort_values("column")["id"].unique()) == list(Z.index[leaves])
    assert list(table[table["part"] == "bar"]["feature"].unique()) == ["class", "Age", "Sex"]
    assert (table["part"] == "tree").sum() == 3 * (59 + 3)


def test_correlations_that_come_from_the_classes_alone_vanish_within_them(results):
    every, within = (
        results.figure("feature_correlations", samples=lot).table.set_index(["feature", "other"])
        for lot in ("all samples", "within classes")
    )
    expected = spearmanr(results.values("c")[["m0", "m1"]])[0]
    assert every["correlation"]["m0", "m1"] == pytest.approx(expected)
    assert abs(within["correlation"]["m0", "m1"]) < 0.25 < expected


def test_a_look_up_past_its_budget_rounds_more_and_then_holds_fewer_samples(results, monkeypatch):
    monkeypatch.setattr("mmray.report.lookup._FEWEST_SAMPLES", 10)
    roomy, tight = (lookup(tasks(results)[0], budget) for budget in (100_000, 1_200))
    assert (roomy["bytes"], len(roomy["samples"]["columns"][0])) == (2, 60)
    assert (tight["bytes"], len(tight["samples"]["columns"][0])) == (1, 20)
    assert roomy["groups"] == tight["groups"] and "random 20" in tight["note"]


@pytest.mark.parametrize(
    ("kind", "model", "words", "axis"),
    [
        ("continuous", "pls", "regressed on egfr", "log2 fold change per unit of egfr"),
        ("survival", "ridge_cox", "Efron's rule", "Hazard ratio per SD"),
    ],
)
def test_other_outcomes_get_their_own_words(kind, model, words, axis):
    results = run_in_process(measured_study(kind, models=[model], **QUICK))
    (task,) = tasks(results)
    detail, text = features(task, True).detail, " ".join(methods(task))
    assert "metabolite_001 (higher)" in detail and "metabolite_002 (lower)" in detail
    assert words in text and "Odds" not in text and "PLS-DA" not in text
    assert axis in str(results.figure("forest_plot").layout)


@given(st.integers(0, 999), st.lists(st.text(min_size=1, max_size=20), min_size=2, max_size=12))
def test_labels_stay_in_the_plot_and_apart(seed, texts):
    points = np.random.default_rng(seed).normal([350, 280], 12, (40, 2))
    centres = placed(points, np.arange(len(texts)), texts)[:, :2]
    halves = np.array([[text_width(text) / 2, 6] for text in texts])
    boxes = [box for box in zip(centres, halves, strict=True) if not np.isnan(box[0]).any()]
    assert len(boxes) >= min(len(texts), 4)
    assert all((at >= half).all() and (at + half <= [WIDTH, HEIGHT]).all() for at, half in boxes)
    assert all((abs(a - b) >= one + other).any() for (a, one), (b, other) in combinations(boxes, 2))


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([np.nan, np.inf, 1e-300]), min_size=1))
def test_numbers_reach_the_page_with_six_digits(values):
    table = pd.DataFrame({"x": values * 3})
    (plain,), (column,) = plain_columns(table), packed(table)["columns"]
    if isinstance(column, dict):
        assert [column["levels"][code] for code in column["codes"]] == plain
    for value, shown in zip(values, plain, strict=False):
        assert shown == (pytest.approx(value, rel=1e-5) if np.isfinite(value) else None)
        assert shown is None or shown == float(f"{shown:.6g}")
