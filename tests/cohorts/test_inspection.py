import numpy as np
import pytest

from mmray.analysis.examination import examined
from mmray.cli.shortcuts import study_of
from mmray.cohorts.inspection import inspect_files
from mmray.cohorts.load import load_cohort
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.design.job import prepare
from mmray.study.cohort import CohortSpec
from mmray.study.loading import load_study
from mmray.study.text import read_yaml
from tests.cohorts.examples import FILES, LABELS, workbook

FRAME = simulate(30, 8)


def inspected(folder, files, **options):
    """The inspection of some files, and the cohort that its study file gives."""
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    inspection = inspect_files([folder / name for name in files], folder=folder, **options)
    (folder / "study.yaml").write_text(inspection.study, "utf-8")
    ((name, section),) = read_yaml(folder / "study.yaml")["cohorts"].items()
    return inspection, inspection.problem or load_cohort(name, CohortSpec(**section), folder)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gets_a_study_that_loads(tmp_path, name):
    _, cohort = inspected(tmp_path, FILES[name])
    assert cohort.samples["label"].tolist() == LABELS


def test_a_hospital_table_and_a_lab_workbook_become_blocks(tmp_path):
    clinic = FRAME[["id", "label", *CLINICAL]].assign(Family=FRAME.index // 3)
    lab = FRAME.drop(columns=["label", *CLINICAL]).rename(columns={"id": "Vial"})[1:]
    files = {
        "lab.xlsx": workbook(A=[list(lab), *lab.to_numpy()]),
        "b: #1.csv": clinic.to_csv(index=False),
    }
    inspection, cohort = inspected(tmp_path, files)
    assert list(cohort.blocks["clinical"].features) == list(CLINICAL)
    assert cohort.blocks["metabolomics"].features.shape == (29, 8)
    for said in ("'label' (a guess)", "'Family', 10 values", "1 not in lab.xlsx", "'case' 1"):
        assert said in inspection.summary


def test_an_unreadable_column_is_ignored_in_the_open(tmp_path):
    frame = FRAME.rename(columns={"metabolite_001": 'no: “a” #"'}).astype(object)
    frame.iloc[3, 7] = "04-Jan"
    inspection, cohort = inspected(tmp_path, {"a.csv": frame.to_csv(index=False)})
    assert cohort.blocks["metabolomics"].features.shape[1] == 7
    assert "row 5, column 8: '04-Jan'" in inspection.summary and "04-Jan" in inspection.study


def test_a_word_in_many_columns_asks_for_its_meaning(tmp_path):
    frame = FRAME.astype(object)
    frame.iloc[3, 7:] = "lost"
    _, problem = inspected(tmp_path, {"a.csv": frame.to_csv(index=False)})
    assert "replace: {'lost'" in problem


def test_tables_of_other_patients_are_stacked(tmp_path):
    files = {"a.csv": FRAME[:15].to_csv(index=False), "b.csv": FRAME[15:].to_csv(index=False)}
    assert inspected(tmp_path, files)[1].samples["batch"].tolist() == ["a"] * 15 + ["b"] * 15


LAB = FRAME.drop(columns=["label", *CLINICAL])
CLINIC = FRAME[["id", "label", *CLINICAL]]


def csv(frame):
    return frame.to_csv(index=False)


def sheet(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def features_of(cohort):
    return {name: list(block.features) for name, block in cohort.blocks.items()}


AWKWARD = {
    "one table": {"a.csv": csv(FRAME.assign(Smoker=["yes", "no", "no"] * 10))},
    "an age that is no number": {"a.csv": csv(FRAME.assign(age=[">90", *FRAME["age"][1:]]))},
    "columns that give the class away": {
        "clin.csv": csv(
            CLINIC.assign(
                Stage=np.where(FRAME["label"] == "case", ["I", "II"] * 15, ""),
                Outcome=[0, 1, 1] * 10,
                Tray=np.repeat(["A", "B", "C"], 10),
            )
        ),
        "lab.csv": csv(LAB),
    },
    "the laboratory's two batches": {
        "first.csv": csv(LAB[:15]),
        "second.csv": csv(LAB[15:]),
        "clin.csv": csv(CLINIC),
    },
    "raw and scaled sheets": {
        "a.xlsx": workbook(
            Data=sheet(LAB),
            Scaled=sheet(LAB.set_index("id").apply(np.log).reset_index()),
            Patients=sheet(CLINIC),
        )
    },
}


@pytest.mark.parametrize("name", AWKWARD)
def test_run_uses_what_inspect_shows_and_writes(tmp_path, name):
    inspection, written = inspected(tmp_path, AWKWARD[name], examine=examined)
    study, _ = study_of([tmp_path / file for file in AWKWARD[name]], label="label")
    (ran,) = prepare(load_study(study)).cohorts.values()
    assert features_of(ran) == features_of(written)
    assert features_of(ran)["metabolomics"] == list(LAB)[1:] and len(ran.samples) == 30
    assert {"sex", "bmi"} <= set(features_of(ran)["clinical"]) <= {*CLINICAL, "Smoker"}
    assert f"{len(features_of(ran)['clinical'])} features" in inspection.summary


def test_a_study_of_a_workbook_needs_no_blocks(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(AWKWARD["raw and scaled sheets"]["a.xlsx"])
    study = {"cohorts": {"a": {"table": tmp_path / "a.xlsx", "label": "label"}}}
    assert features_of(prepare(load_study(study)).cohorts["a"])["metabolomics"] == list(LAB)[1:]


def test_run_refuses_a_file_that_it_cannot_join(tmp_path):
    (tmp_path / "a.csv").write_text(csv(FRAME))
    (tmp_path / "b.csv").write_text(csv(LAB.assign(id=LAB["id"].str.replace("S", "T"))))
    with pytest.raises(InputError, match=r"b\.csv is left out: it shares few ids with a\.csv"):
        study_of([tmp_path / "a.csv", tmp_path / "b.csv"], label="label")


def test_the_laboratorys_codes_may_be_a_column_of_the_patients_table(tmp_path):
    codes = [f"vial {number}x" for number in range(30, 0, -1)]
    files = {"clin.csv": csv(CLINIC.assign(Aliquot=codes)), "lab.csv": csv(LAB.assign(id=codes))}
    _, cohort = inspected(tmp_path, files)
    assert cohort.samples["label"].to_dict() == dict(zip(codes, FRAME["label"], strict=True))


def test_blocks_are_named_after_their_files(tmp_path):
    other = simulate(30, 8, seed=5).drop(columns=list(CLINICAL)).assign(label=FRAME["label"])
    _, cohort = inspected(tmp_path, {"Urine NMR.csv": csv(other), "serum.csv": csv(LAB)})
    assert list(cohort.blocks) == ["serum", "urine_nmr"]


def test_cohorts_that_number_their_samples_alike_are_stacked(tmp_path):
    files = {"a.csv": csv(FRAME), "b.csv": csv(simulate(30, 8, seed=5))}
    assert len(inspected(tmp_path, files)[1].samples) == 60


def test_a_code_for_a_gap_is_written_into_the_study(tmp_path):
    frame = FRAME.copy()
    frame.iloc[3, 8] = -9
    inspection, cohort = inspected(tmp_path, {"a.csv": csv(frame)})
    assert np.isnan(cohort.blocks["metabolomics"].features.loc[frame["id"][3], frame.columns[8]])
    assert "-9 in" in inspection.summary


@pytest.mark.parametrize(
    ("columns", "chosen", "offered"),
    [
        (
            {"OS_months": range(30), "OS_status": [0, 1] * 15},
            "{time: OS_months, event: OS_status}",
            "age",
        ),
        (
            {"futime": range(30), "fustat": [0, 1] * 15, "PFI.time": range(30, 0, -1)}
            | {"28-day mortality": [0, 0, 1] * 10, "eGFR (mL/min/1.73m2)": np.linspace(9, 99, 30)},
            "{time: futime, event: fustat}",
            "eGFR (mL/min/1.73m2)",
        ),
        ({"y": np.linspace(1, 9, 30)}, "outcome: {value: y}", "crp"),
        ({"Diabetes": [0, 1, 1] * 10, "Class": [0, 1] * 15}, "label: Class", "bmi"),
    ],
)
def test_the_outcome_is_guessed_and_others_are_offered(tmp_path, columns, chosen, offered):
    frame = FRAME.drop(columns="label").assign(**columns)
    inspection, cohort = inspected(tmp_path, {"a.csv": csv(frame)})
    assert f"{chosen}  # a guess" in inspection.study
    assert f"--value '{offered}'" in inspection.summary
    assert features_of(cohort)["metabolomics"] == list(LAB)[1:]


def test_the_study_does_without_a_class_that_is_too_small(tmp_path):
    frame = FRAME.assign(label=["pending", *FRAME["label"][1:]])
    inspection, _ = inspected(tmp_path, {"a.csv": csv(frame)})
    assert "the label 'pending'" in inspection.summary
    assert len(prepare(load_study(tmp_path / "study.yaml")).cohorts["a"].samples) == 29
