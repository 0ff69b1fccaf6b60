"""The design is found from structure, whatever the spelling and the order of the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.calibration import designs
from experiments.calibration.verdicts import with_outcome
from mmray.api import checked_job
from mmray.cli.terminal import plan_text
from mmray.common.errors import InputError
from mmray.design.detection.words import is_technical

ROWS = np.arange(100)
CASES = ROWS // 50


def draw(name, seed=3):
    return (designs.NO_BIOLOGY | designs.REAL_EFFECT)[name](np.random.default_rng(seed))


def study(table, **cohort):
    if "outcome" in cohort:
        return {"cohorts": {"c": {"table": table, **cohort}}}
    cohorts = {"c": {"table": table, "label": "Class", **cohort}}
    return {"protocol": "rules", "models": ["lda"], "cohorts": cohorts}


def found(table, **cohort):
    """Return the task, and the subject of each finding by its code."""
    job = checked_job(study(table, **cohort))
    ((key, task),) = job.tasks.items()
    return task, {f.code: f.subject for f in [*job.cohorts["c"].findings, *job.findings[key]]}


@pytest.mark.parametrize(
    "name",
    [
        lambda p, v: f"V{v}-Müller{p}",
        lambda p, v: f"{700 + p}{v}",
        lambda p, v: f"患者{p}_{'甲乙丙'[v]}.mzML",
        lambda p, v: f"{['Ctrl', 'Case'][p % 2]}_{p // 2}_{'abc'[v]}",
        lambda p, v: f"S{3 * p + v + 1}",
    ],
)
def test_a_persons_rows_are_found_from_the_ids(name):
    table = designs.repeats(np.random.default_rng(0), [3] * 30, 0.25, name)
    task, _ = found(table.sample(frac=1, random_state=1))
    people = pd.Series(task.groups, task.ids)[table["Sample"]].to_numpy().reshape(30, 3)
    assert (people == people[:, :1]).all()
    assert len(set(task.groups)) == 30


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("Visits, in a column", 40),
        ("Some samples run again", 80),
        ("Unmarked repeats, one to four", 50),
        ("Matched sets", 33),
        ("Eight visits, in a column", 16),
    ],
)
def test_groups_are_found_and_are_no_feature(name, groups):
    task, _ = found(draw(name))
    assert len(set(task.groups)) == groups
    assert len(task.features) == designs.WIDTH
    assert found(draw(name), group="none")[0].groups is None


def test_faint_visits_in_consecutive_rows_get_a_warning():
    assert "neighbours_alike" in found(draw("Unmarked visits in consecutive rows"))[1]
    assert "neighbours_alike" not in found(draw("Ids numbered within each class"))[1]


@pytest.mark.parametrize("kind", ["continuous", "survival"])
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("80% from one site, unknown name", "batch_confounded"),
        ("Eight visits, in a column", "group_assumed"),
        ("Dilution", "dilution_only"),
    ],
)
def test_the_design_is_found_under_any_outcome(kind, name, code):
    table, outcome = with_outcome(draw(name), kind, np.random.default_rng(0))
    assert code in found(table, outcome=outcome)[1]


def test_a_site_is_judged_within_where_everyone_has_died():
    table = draw("90% from one site").drop(columns="Class").assign(Died=1, Arm=ROWS % 3 * 7)
    table["Years"] = np.random.default_rng(0).exponential(np.where(table["Site"] == "N", 1, 4))
    task, codes = found(table, outcome={"time": "Years", "event": "Died"})
    assert (task.no_claim, codes["batch_confounded"]) == (None, "Site")
    assert "may_be_technical" not in codes


def test_the_site_of_a_tumour_is_not_technical():
    organs = np.where(CASES, np.array(["Left colon", "Rectum"])[ROWS % 2], "none")
    assert found(designs.plain(np.random.default_rng(0), 1, Site=organs))[0].no_claim is None


def test_matched_sets_need_no_likeness_and_a_copied_row_is_grouped():
    task, codes = found(designs.plain(np.random.default_rng(0), Nummer_av_sett=1 + ROWS % 50))
    assert (codes["group_assumed"], len(set(task.groups))) == ("Nummer_av_sett", 50)
    table = draw("Noise")
    task, _ = found(pd.concat([table, table[:1].assign(Sample="again")]))
    assert len(set(task.groups)) == 100


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(6, 50), st.sampled_from([0.0, 0.6]))
def test_numbering_within_classes_and_drift_are_not_repeats(seed, size, shared):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], size)
    ids = [f"{name}_{n + 1}" for name in ("Ctrl", "Case") for n in range(size)]
    scores = designs.noise(rng, 2 * size, shared) + designs.drift(rng, np.arange(2 * size))
    assert found(designs.table(rng, y, scores, ids))[0].groups is None


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("The plate is the class", "Plate"),
        ("The batch is the class, one blank", "Batch"),
        ("The instrument is the class, as 0 or 1", "Instrument"),
        ("The plate is in the ids", "Plate in the ids"),
        ("Two plates a class, unknown name", "Levy"),
        ("Two dates a class, unknown name", "Mitattu"),
        ("Cases run last", "Injection order"),
        ("Cases run last, unknown name", "Ajo"),
    ],
)
def test_a_factor_that_gives_the_class_away_allows_no_claim(name, column):
    task, codes = found(draw(name))
    assert (task.no_claim.code, task.no_claim.subject) == ("wholly_confounded", column)
    assert column not in task.columns.names
    assert found(draw(name), batch="none")[0].no_claim is None
    assert "wholly_confounded" in codes


def test_an_ignored_plate_is_still_named_and_a_named_batch_may_have_blanks():
    task, codes = found(draw("The plate is the class"), ignore="Plate")
    assert (task.no_claim, codes["factor_ignored"]) == (None, "Plate")
    assert found(draw("The batch is the class, one blank"), batch="Batch")[0].no_claim


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("90% from one site", "Site"),
        ("80% from one site, unknown name", "Paikka"),
        ("Uneven sites and instruments", "Instrument, Centro"),
        ("Cases run later", "Reihenfolge"),
    ],
)
def test_an_uneven_factor_is_judged_within(name, subject):
    task, codes = found(draw(name))
    assert (task.confounded, task.no_claim, codes["batch_confounded"]) == (True, None, subject)


@pytest.mark.parametrize(
    "name", ["Balanced plates", "Random run order", "Sorted by class, with row numbers"]
)
def test_a_sound_design_is_left_alone(name):
    task, _ = found(draw(name))
    assert (task.confounded, task.no_claim, task.groups) == (False, None, None)


def test_a_column_that_may_be_biology_is_named_and_settled_by_a_key():
    rng = np.random.default_rng(0)
    stages = np.where(CASES, np.array(["I", "II", "III"])[ROWS % 3], "")
    assert found(designs.plain(rng, 1, Stadium=stages))[1]["nests_classes"] == "Stadium"
    table = designs.plain(rng, 1, Kuopio=np.array(["A", "B"])[CASES])
    task, codes = found(table)
    assert (task.no_claim, codes["may_be_technical"]) == (None, "Kuopio")
    assert found(table, batch="Kuopio")[0].no_claim
    assert "may_be_technical" not in found(table, ignore="Kuopio")[1]


def test_a_score_or_a_flag_that_moves_the_metabolites_is_not_technical():
    rng = np.random.default_rng(0)
    score, flag = rng.binomial(8, 0.3 + 0.3 * CASES), rng.binomial(1, 0.2 + 0.6 * CASES)
    moved = np.column_stack([score / 2, flag]) @ rng.normal(size=(2, designs.WIDTH))
    table = designs.table(rng, CASES, designs.noise(rng, 100) + moved, NYHA=score, Plaque=flag)
    assert not found(table)[0].confounded


def test_dilution_is_told_from_markers_beside_it_and_from_uneven_biology():
    assert found(draw("Dilution"))[0].no_claim.code == "dilution_only"
    assert found(draw("Dilution"), dilution="none")[0].no_claim is None
    task, _ = found(draw("Dilution beside the markers"))
    assert (task.no_claim, list(task.overall_levels)) == (None, ["metabolomics"])
    rng = np.random.default_rng(0)
    severity = np.outer(rng.normal(size=100) + 1.5 * CASES, rng.uniform(0.1, 2, designs.WIDTH))
    task, _ = found(designs.table(rng, CASES, designs.noise(rng, 100) + severity))
    assert (task.no_claim, task.overall_levels) == (None, {})


def test_given_splits_that_part_a_found_group_are_kept_and_a_named_one_refused():
    table = draw("Visits, in a column")
    roles = np.resize(["train", "train", "test"], len(table))
    splits = pd.DataFrame({"split": 1, "id": table["Sample"], "role": roles})
    task, codes = found(table, splits_file=splits)
    assert (len(task.given["1"].test), codes["groups_parted"]) == (40, "splits")
    with pytest.raises(InputError, match=r"has the group 'V\d+' in both"):
        found(table, splits_file=splits, group="Volunteer")


def test_the_plan_prints_the_design():
    text = " ".join(plan_text(study(draw("Matched pairs on random plates"))).split())
    assert "Design: 100 rows form 50 groups, told from the matched sets in 'Set'." in text
    assert "Taken as technical: Plate." in text


def test_technical_names():
    names = "Plate ID, Platten-Nr., Numéro de plaque, fecha de análisis, RUN DAY, 批次, Messdatum"
    names += ", Acq. date, Batch (Metabolon)"
    assert all(map(is_technical, [*names.split(", "), "Parameter Value[Instrument]", "clin_site"]))
    others = "Platelets, Tumor site, Date of birth, Hospital stay, Birth order, Disorder, Age, Day"
    others += ", Position in plate"
    assert not any(map(is_technical, others.split(", ")))
