import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mmray import InputError
from mmray.api import checked_job
from mmray.final.model import FinalModel
from mmray.final.saving import save_final
from mmray.preprocess.set_scores import SetScores
from mmray.report.answers import answers
from mmray.report.registry import exhibits
from mmray.report.task import tasks
from mmray.sets.measured import ALIKE, merged
from mmray.sets.sources import MetaboliteSet
from tests.in_process import run_in_process
from tests.sets.cohorts import OTHERS, PURINES, cohort, study


def run(spec, **keys):
    return run_in_process(study(cohorts={"c": spec}, **keys))


def said(results):
    [own] = answers(results).values()
    return next(answer for answer in own if "pathways" in answer.question)


def measured(spec, sets):
    found = checked_job(study(cohorts={"c": spec}, sets=sets)).sets["c"]
    return {one.name: {found.features[at] for at in one.members} for one in found.sets}


@pytest.mark.parametrize("kind", ["classes", "three", "continuous", "survival"])
def test_a_planted_pathway_is_found_by_default(kind):
    results = run(cohort(kind), analyses=["summary", "effects"])
    first = results.sets.iloc[0]
    members = results.set_members["feature"][results.set_members["set"] == first["set"]]
    assert first["stands_out"] and first["direction"] == "higher"
    assert set(first["leading"].split("; ")) <= set(PURINES) and members.isin(PURINES).mean() > 0.6
    assert not results.sets.set_index("set")["moves"]["Phosphatidylcholines (PC)"]
    assert first["set"] in said(results).detail
    for name in ("set_scores", "set_members", "set_table", "set_matches"):
        assert exhibits()[name].of(tasks(results)[0])


def test_a_set_that_only_follows_age_does_not_move():
    spec = cohort(effect=0, blocks={"clinical": {"columns": "Age"}, "m": {}})
    table, rng = spec["table"], np.random.default_rng(1)
    table["Age"] = rng.normal(50, 6, len(table)) + 10 * (table["label"] == "case")
    table[PURINES] *= 2 ** (0.2 * table[["Age"]].to_numpy() - 10)
    adjusted = run(spec).sets
    assert set(adjusted["adjusted_for"]) == {"Age"} and not adjusted["moves"].any()
    assert run(spec, covariates=[]).sets["moves"].any()


def test_too_few_matches_claim_nothing():
    spec = cohort()
    spec["table"] = spec["table"].rename(columns={name: f"f{at}" for at, name in enumerate(OTHERS)})
    results = run(spec, analyses=["summary"])
    assert "sets" not in results.tables and results.set_matches["compound"].count() == 6
    assert said(results).verdict == "Not tested." and "6 of 60" in said(results).detail


def test_a_gmt_file_matches_by_name_spelling_and_id(tmp_path):
    lines = [
        "Mine\t\tPEAK 1\turate\tHMDB0000094\tnot measured\t\t",
        '"Nearly mine"\tno address\tpeak 1\tUric acid\tcitrate\tpeak 2\tx\ty\tz',
        "",
        "No description\tpeak 5\tpeak 6\tpeak 7",
        "Too small\t\tpeak 3\tpeak 4",
    ]
    (file := tmp_path / "own.gmt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert measured(cohort(), file) == {
        "Mine": {"peak 1", "Uric acid", "Citric acid"},
        "No description": {"peak 5", "peak 6", "peak 7"},
    }
    corrected = {"sources": [str(file)], "matches": {"Uric acid": None, "peak 9": "urate"}}
    assert measured(cohort(), corrected)["Mine"] == {"peak 1", "peak 9", "Citric acid"}


def test_annotations_are_sets():
    spec = cohort()
    table = spec["table"].set_index("id")
    wide = table.drop(columns="label").T.rename_axis("BIOCHEMICAL").reset_index()
    wide.insert(1, "SUB_PATHWAY", ["Purines"] * 6 + ["Amino; acids"] * 8 + [None] * 46)
    wide.insert(2, "My module", ["red; blue"] * 3 + ["Red"] * 4 + ["unknown"] * 53)
    wide.insert(3, "Class", [None] * 50 + ["Cancer, Inflammation"] * 5 + ["Indoles"] * 5)
    blocks = {"metabolomics": {"table": {"path": wide, "samples_in": "columns"}}}
    spec |= {"table": table[["label"]].reset_index(), "blocks": blocks}
    assert measured(spec, "Sub pathway") == {"Purines": set(PURINES), "Amino; acids": {*OTHERS[:8]}}
    assert [*map(len, measured(spec, "my module").values())] == [7, 3]
    assert list(measured(spec, "chemical class")) == ["Indoles"]
    assert {"Purines", "Phosphatidylcholines (PC)"} < set(measured(spec, True))


def test_a_compound_that_is_measured_twice_counts_once():
    spec = cohort()
    spec["table"]["xanthine_neg"] = spec["table"]["xanthine"] * np.linspace(2, 3, 80)
    twice, once = (run(one).sets.set_index("set")["size"] for one in (spec, cohort()))
    pd.testing.assert_series_equal(twice.sort_index(), once.sort_index())


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ("wikipathway", "Did you mean 'wikipathways'"),
        ("absent.gmt", "There is no file"),
        ({"matches": {"xantine": "urate"}}, "Did you mean 'xanthine'"),
        (__file__, "holds no set"),
    ],
)
def test_bad_sets_are_refused_before_the_run(sets, message):
    with pytest.raises(InputError, match=message):
        measured(cohort(), sets)


@given(st.lists(st.frozensets(st.integers(0, 7), min_size=3), max_size=12))
def test_merging_loses_no_name_and_leaves_no_two_sets_alike(members):
    kept = merged([MetaboliteSet(str(at), "", own, len(own)) for at, own in enumerate(members)])
    names = sorted(int(name) for one in kept for name in (one.name, *one.also))
    assert names == list(range(len(members)))
    for at, one in enumerate(kept):
        for other in kept[:at]:
            assert len(one.members & other.members) < ALIKE * len(one.members | other.members)


def test_a_sets_score_is_its_first_component_on_the_training_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 4)) + rng.normal(size=(30, 1)), columns=[*"abcd"])
    step = SetScores({"first": [*"abc"], "second": ["c", "d", "absent"]}).fit(X[:20])
    reference = make_pipeline(StandardScaler(), PCA(1)).fit(X[[*"abc"]][:20])
    expected = reference.transform(X[[*"abc"]])[:, 0]
    assert step.transform(X)[:, 0] == pytest.approx(expected / expected[:20].std())
    assert list(step.get_feature_names_out()) == ["first", "second"]


def test_the_sets_scores_are_a_modality_that_can_be_saved(tmp_path):
    final = {"modality": "sets"}
    keys = {"sets": {"modality": True}, "analyses": ["statistics", "pca"], "final": final}
    results = run_in_process(study(cohorts={"c": cohort()}, **keys), tmp_path)
    assert results.scores.groupby("modality")["auc"].mean()["sets"] > 0.85
    save_final(results)
    new = cohort(seed=1)["table"]
    found = FinalModel.load(tmp_path / results.final_model["file"].item()).predict(new)
    assert roc_auc_score(new["label"] == "case", found["p_case"]) > 0.85
