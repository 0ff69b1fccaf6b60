import pytest

from mmray.cohorts.inspection import inspect_files
from mmray.cohorts.load import load_cohort
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.study.cohort import CohortSpec
from mmray.study.text import read_yaml
from tests.cohorts.examples import FILES, LABELS, workbook

FRAME = simulate(30, 8)


def inspected(folder, files):
    """The inspection of some files, and the cohort that its study file gives."""
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    inspection = inspect_files([folder / name for name in files], folder=folder)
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
