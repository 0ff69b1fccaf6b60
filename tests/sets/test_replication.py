import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mmray import InputError
from mmray.api import checked_job
from mmray.evaluation.records import from_arrow
from mmray.evaluation.serial import evaluate_serially
from mmray.report.answers import answers
from mmray.report.methods import methods
from mmray.report.registry import exhibits
from mmray.report.task import tasks
from tests.in_process import run_in_process
from tests.sets.cohorts import PURINES, cohort, study

RESPELT = {"Uric acid": "URATE", "L-Alanine": "Ala", "PC aa C34:1": "PC(34:1)", "peak 0": "other"}


def elsewhere(spec):
    """Return the cohort as another platform gives it: other names, order, units and response."""
    table = spec["table"]
    first = table.columns.get_loc(PURINES[0])
    values = (table.iloc[:, first:] ** 0.7 * np.geomspace(1e-3, 1e5, 60)).iloc[:, ::-1]
    front = table.iloc[:, :first].apply(lambda own: own * 12 if own.name in ("y", "time") else own)
    return spec | {"table": front.join(values.rename(columns=RESPELT))}


def of(first, second, **keys):
    keys = {"replication": {"cohorts": ["a", "b"]}, "sets": False, "analyses": ["summary"]} | keys
    return study(cohorts={"a": first, "b": second}, **keys)


def verdicts(results):
    own = next(iter(answers(results).values()))
    return [one.verdict for one in own if "travel" in one.question or "replicate" in one.question]


@pytest.mark.parametrize("kind", ["classes", "three", "continuous", "survival"])
def test_shared_effects_replicate_and_the_model_travels(kind):
    results = run_in_process(of(cohort(kind, 0, 1.8, 120), elsewhere(cohort(kind, 1, 1.8, 120))))
    table = results.replication
    found = table[table["replicated"]]
    assert set(found["feature"]) == set(PURINES) and table["feature"].nunique() == 59
    assert 0.7 < (found["effect_b"] / found["effect_a"]).median() < 1.4
    assert kind == "three" or (found["estimate"] > 0).all()
    assert verdicts(results)[0].startswith("Yes") and len(results.transfer) == 4
    task = tasks(results)[1]
    assert all(one.of(task) for one in exhibits().values() if one.section == "replication")
    assert "random effects" in " ".join(methods(task))


def test_one_strong_cohort_is_not_enough():
    results = run_in_process(of(cohort(effect=3), cohort(seed=1, effect=0)))
    assert verdicts(results) == ["No.", "None of 60 shared."]
    assert not any(results.findings["code"] == "cohorts_overlap")


def test_the_tested_cohorts_labels_reach_no_prediction():
    def predictions(second):
        job = checked_job(of(cohort(), second))
        key = job.replication.comparisons[0].transfers["a", "b"].key
        series = next(one for one in job.series if one.task == key)
        return from_arrow(evaluate_serially(job, [series])[series.key])[0].arrays["predictions"]

    second = cohort(seed=1)
    relabelled = second | {"table": second["table"].assign(label=sorted(second["table"]["label"]))}
    found = predictions(second)
    assert found == pytest.approx(predictions(relabelled))
    scores = run_in_process(of(cohort(), second)).transfer.set_index(["trained_on", "tested_on"])
    expected = roc_auc_score(second["table"]["label"] == "case", found[:, 1])
    assert scores["score"]["a", "b"] == pytest.approx(expected)


def test_the_same_people_do_not_replicate_themselves():
    second = elsewhere(cohort())
    second["table"].iloc[:, 2:] *= 2 ** np.random.default_rng(5).normal(size=(80, 60))
    results = run_in_process(of(cohort(), second))
    assert verdicts(results) == ["Cannot tell.", "Not tested."]
    assert not results.replication["replicated"].any()


def test_a_few_samples_in_both_cohorts_are_not_tested():
    first, second = cohort(), cohort(seed=1)
    second["table"].iloc[10:14, 2:] = first["table"].iloc[20:24, 2:].to_numpy()
    transfer = run_in_process(of(first, second)).transfer
    assert list(transfer.query("trained_on != tested_on")["samples"]) == [76, 76]


def test_a_compound_that_one_cohort_has_twice_is_one_match():
    cohorts = {name: cohort(seed=seed) for seed, name in enumerate("abc")}
    cohorts["a"]["table"]["urate"] = np.linspace(1, 2, 80)
    cohorts["c"] = elsewhere(cohorts["c"])
    cohorts["c"]["table"] = cohorts["c"]["table"].rename(columns={"URATE": "urate"})
    matches = checked_job(study(cohorts=cohorts, replication=True)).replication.matches.dropna()
    urate = matches[matches["name"].isin(["Uric acid", "urate"])]
    assert list(urate["cohort"]) == [*"abc"] and urate["feature"].nunique() == 1


def test_running_numbers_that_end_apart_are_doubted():
    def codes(second):
        [comparison] = checked_job(of(cohort(), second)).replication.comparisons
        return [one.code for one in comparison.findings]

    assert codes(cohort(seed=1, ignore=["peak 32", "peak 33"])) == ["matched_by_number"]
    assert codes(cohort(seed=1, ignore=["peak 3", "peak 7", "peak 33"])) == []


def test_ids_overrule_running_numbers():
    def described(first):
        names = [f"peak {first + at}" for at in range(3)]
        return pd.DataFrame({"name": names, "HMDB": [f"HMDB009999{at}" for at in range(3)]})

    study = of(cohort(descriptions=described(1)), cohort(seed=1, descriptions=described(2)))
    matches = checked_job(study).replication.matches.dropna().query("cohort == 'b'")
    peaks = matches[matches["name"].str.startswith("peak")].set_index("name")["feature"]
    assert dict(peaks) == {"peak 2": "peak 1", "peak 3": "peak 2", "peak 4": "peak 3"}


def test_the_study_corrects_a_match():
    second = cohort(seed=1)
    second["table"] = second["table"].rename(columns={"xanthine": "x1"})
    sets = {"matches": {"x1": "HMDB0000292", "inosine": None}}
    matches = checked_job(of(cohort(), second, sets=sets)).replication.matches
    shared = matches.query("cohort == 'b'").set_index("name")["feature"]
    assert shared["x1"] == "xanthine" and shared[["inosine"]].isna().all()


@pytest.mark.parametrize(
    ("second", "keys", "message"),
    [
        (cohort(), {"replication": ["a", "A"]}, "two or more different cohorts"),
        (cohort(), {"replication": ["a", "bb"]}, "no cohort 'bb'"),
        (cohort(tasks={"t": {"case": "control", "control": "case"}}), {}, "the same `case`"),
        (cohort("three"), {}, "the same `case`"),
        (cohort(ignore={"first": "hypoxanthine", "last": "peak 20"}), {}, "no metabolite in"),
    ],
)
def test_cohorts_that_cannot_be_compared_are_refused(second, keys, message):
    first = cohort(seed=1, ignore={"first": "peak 21", "last": "peak 33"})
    with pytest.raises(InputError, match=message):
        checked_job(of(first, second, **keys))
