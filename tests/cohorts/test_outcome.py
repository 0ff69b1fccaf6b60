"""Reading a continuous or a survival outcome."""

import numpy as np
import pytest

from mmray import InputError
from mmray.api import checked_job
from mmray.cli.shortcuts import study_of
from tests.simulated import measured_study, measured_table

TIMED, VALUED = measured_table("survival"), measured_table("continuous")


def task_of(study):
    return next(iter(checked_job(study).tasks.values()))


def survival(table, **outcome):
    study = measured_study("survival", table)
    study["cohorts"]["simulated"]["outcome"] = {"time": "days", "event": "died"} | outcome
    return study


@pytest.mark.parametrize(
    "words",
    [
        ("No", "yes "),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        (False, True),
        ("Survivor", "Non-survivor"),
        ("no relapse", "relapse"),
        ("censored", "event"),
    ],
)
def test_events_are_read_as_people_type_them_and_the_reading_is_stated(words):
    job = checked_job(survival(TIMED.assign(died=np.array(words, object)[TIMED["died"]])))
    assert job.tasks["simulated", "died"].y[:, 1].tolist() == TIMED["died"].tolist()
    said = next(f.message for f in job.cohorts["simulated"].findings if f.code == "event_coding")
    assert f"was read as the event ({TIMED['died'].sum()} samples)" in said


def test_an_ambiguous_coding_is_refused_until_the_study_settles_it():
    coded = TIMED.assign(died=TIMED["died"] + 1)
    with pytest.raises(InputError, match=r"ambiguous.*'1', '2'.*event_is"):
        checked_job(survival(coded))
    assert task_of(survival(coded, event_is=2)).y[:, 1].tolist() == TIMED["died"].tolist()
    with pytest.raises(InputError, match="ambiguous"):
        checked_job(survival(TIMED.rename(columns={"died": "Censored"}), event="Censored"))


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        (survival(TIMED.assign(days=TIMED["days"].mask(TIMED.index == 4, -3))), "negative.*S005"),
        (survival(TIMED.assign(died=1 * (TIMED.index < 4))), "too few events: 4"),
        (survival(TIMED, horizon=5000), "past the longest time"),
        (survival(TIMED, horizon=0.5), "No event comes before"),
        (survival(TIMED, time="died", event="days"), "swapped"),
        (measured_study("survival", protocol="dweml"), "'dweml' is only for classes"),
        (measured_study("continuous", models=["plsda"]), "'plsda' is only for classes"),
        (measured_study("continuous", models=["sklearn.svm.SVC"]), "classes, not continuous"),
        (measured_study("continuous", VALUED.assign(egfr=VALUED.index % 2)), "too few values"),
        (measured_study("continuous", VALUED.assign(egfr=[-99, *VALUED["egfr"][1:]])), "-99"),
        (measured_study("continuous", VALUED.assign(egfr=[">90", *VALUED["egfr"][1:]])), ">90"),
        ({"cohorts": {"a": {"table": VALUED, "label": "egfr"}}}, "--value"),
    ],
)
def test_refusals_name_the_cause(study, cause):
    with pytest.raises(InputError, match=cause):
        checked_job(study)


def test_the_outcome_is_never_a_feature_and_rows_without_one_are_set_aside(tmp_path):
    table = TIMED.assign(days=TIMED["days"].mask(TIMED.index < 3))
    table.rename(columns={"days": "t1", "died": "e1"}).to_csv(
        file := tmp_path / "a.csv", index=False
    )
    task = task_of(study_of([file], time="t1", event="e1")[0])
    assert not {"t1", "e1"} & set(task.columns.names) and len(task.y) == len(table) - 3


def test_the_outcome_in_another_unit_is_no_feature():
    years = (TIMED["days"] / 365.25).round(3)
    task = task_of(survival(TIMED.assign(fu=years, ttd=years.where(TIMED["died"] == 1))))
    assert not {"fu", "ttd"} & set(task.columns.names) and "metabolite_001" in task.columns.names
    other_unit = VALUED.assign(x2=(VALUED["egfr"] / 60).round(2))
    assert "x2" not in task_of(measured_study("continuous", other_unit)).columns.names
