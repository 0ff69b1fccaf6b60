import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmray.cohorts.samples.ids import partners, respelt
from mmray.common.errors import InputError
from tests.cohorts import exports
from tests.cohorts.examples import codes, tabbed, workbook
from tests.cohorts.exports import CLINIC, FRAME, IDS, LABELLED, LABELS, MZ, NAMES, UNLABELLED
from tests.cohorts.test_inspection import inspected


@pytest.mark.parametrize("name", [*LABELLED, *UNLABELLED])
def test_each_export_gives_the_same_cohort(tmp_path, name):
    files = {"lab": LABELLED[name]} if name in LABELLED else {"lab": UNLABELLED[name]} | CLINIC
    inspection, cohort = inspected(tmp_path, files)
    assert not inspection.problem
    (block,) = cohort.blocks.values()
    assert cohort.samples["label"].to_dict() == dict(zip(IDS, LABELS, strict=True))
    pd.testing.assert_frame_equal(block.features, FRAME, check_names=False)
    assert block.logged == name.startswith("olink")
    if not re.search("olink|nightingale|biocrates|masshunter|R's|German|sheets|JSON", name):
        assert block.descriptions["mz"].tolist() == MZ


def test_the_study_picks_the_quantity(load):
    blocks = {"m": {"table": {"path": "lab", "values": "height"}}}
    files = CLINIC | {"lab": UNLABELLED["mzmine 2"]}
    cohort = load("clinic.tsv", files, label="Class", blocks=blocks)
    np.testing.assert_array_equal(cohort.blocks["m"].features, (FRAME / 7).round())


def test_a_mwtab_file_finds_its_results(load):
    results = tabbed(["mz_rt", *IDS], *[[own[1], *own[-1]] for own in exports.FEATURES])
    files = {"a.txt": exports.mwtab("AN1", ["MS:MS_RESULTS_FILE", "a_Results.txt", "UNITS:area"])}
    with pytest.raises(InputError, match=r"values are in a_Results\.txt"):
        load("a.txt", files, label=None)
    cohort = load("a.txt", {"a_Results.txt": results}, label=None)
    np.testing.assert_array_equal(cohort.blocks["metabolomics"].features, FRAME)


def test_each_plate_has_its_own_limit_of_detection(load):
    text = tabbed(
        [
            "Plate bar code",
            "Sample type",
            "Sample identification",
            "label",
            "Measurement time",
            "C0",
            "C2",
        ],
        ["", "", "", "", "LOD (from OP) 71/1 [µM]", 1, 3],
        ["", "", "", "", "LOD (calc.) 71/1 [µM]", 5, ""],
        ["", "", "", "", "LOD (calc.) 82/1 [µM]", 2, 1],
        ["71-1", "Sample", "a", "x", "9:00", 4, 2.5],
        ["71-1", "Sample", "b", "y", "9:00", 5, 3.5],
        ["82-1", "Sample", "c", "x", "9:00", 4, 2.5],
        ["82-1", "Sample", "d", "y", "9:00", 1, 90],
    )
    features = load(text).blocks["metabolomics"].features
    assert features.to_numpy().tolist() == [[0, 0], [5, 3.5], [4, 2.5], [0, 90]]


def long_table():
    wide = FRAME.assign(label=LABELS).rename_axis("SampleID").reset_index()
    return wide.melt(["SampleID", "label"], var_name="Assay", value_name="Value")


def test_healthy_controls_are_not_the_controls_of_olinks_kit(tmp_path):
    long = long_table().rename(columns={"Value": "NPX", "label": "Type"})
    long["Type"] = long["Type"].map({"ill": "Case", "well": "Control"})
    _, cohort = inspected(tmp_path, {"a.csv": long.to_csv(index=False)})
    assert cohort.samples["label"].tolist() == ["Case", "Control"] * 6


def test_an_assay_on_two_panels_is_two_features(load):
    long = long_table().assign(Panel="A")
    again = long[long["Assay"] == "urea"].assign(Panel="B", Value=lambda own: own["Value"] * 2)
    features = load(pd.concat([long, again]).iloc[1:]).blocks["metabolomics"].features
    assert sorted(features) == sorted([*NAMES[:2], *NAMES[3:], "urea A", "urea B"])
    assert features["urea B"].tolist() == (FRAME["urea"] * 2).tolist()
    assert features.isna().sum().sum() == 1


def test_a_long_table_with_two_values_for_a_pair_is_refused(load):
    long = long_table()
    with pytest.raises(InputError, match=r"'01-b' has two values of 'serine'.*row 2.*row 62"):
        load(pd.concat([long, long[:1].assign(Value=1.5)]))


def test_a_long_table_of_visits_keeps_each_subject_together(load):
    long = long_table().rename(columns={"SampleID": "Subject"})
    later = long.assign(Visit="V2", Value=long["Value"] + 1)
    cohort = load(pd.concat([long.assign(Visit="V1"), later]))
    assert cohort.samples["group"].value_counts().tolist() == [2] * 12


def test_repeated_measures_in_a_wide_table_are_not_pivoted(load):
    visits = [
        FRAME.assign(Subject=IDS, label=LABELS, Visit=v) for v in ("pre", "mid", "post", "end")
    ]
    frame = pd.concat(visits, ignore_index=True).rename(columns={"urea": "Concentration"})
    assert len(load(frame).samples) == 48


def test_a_study_names_features_from_another_sheet_and_says_what_cells_mean(load):
    rows = [[id, label, *values] for id, label, values in exports.SAMPLES]
    rows[0][2:4] = [-9, "lost"]
    key = [[f"M{at}", name, f"see {hmdb}"] for at, name, _, _, hmdb, _ in exports.FEATURES]
    book = workbook(
        Values=[["id", "label", "M1", "M2", "M3", "M4", "M5"], *rows],
        Key=[["Code", "Compound", "Database ID"], *key[::-1]],
    )
    names = {"sheet": "Key", "column": "Compound"}
    options = {"sheet": "Values", "names": names, "replace": {"-9": "NA", "lost": "NA"}}
    block = load(book, options=options).blocks["metabolomics"]
    expected = FRAME.copy()
    expected.iloc[0, :2] = np.nan
    pd.testing.assert_frame_equal(block.features, expected, check_names=False)
    assert block.descriptions["hmdb"].tolist() == exports.HMDB


def test_a_format_that_the_file_lacks_is_refused(load):
    with pytest.raises(InputError, match="not laid out as metabolon is"):
        load(LABELLED["long"], options={"format": "Metabolon"})


def test_a_study_describes_features_from_its_own_table(load):
    key = tabbed(["HMDB", "Name", "Family"], ["HMDB1", "UREA", "small"], ["", "serine", "small"])
    frame = FRAME.assign(label=LABELS)
    cohort = load(frame, {"key.tsv": key}, descriptions="key.tsv")
    described = cohort.blocks["metabolomics"].descriptions
    assert described["hmdb"].dropna().to_dict() == {"urea": "HMDB1"}
    assert described["Family"].dropna().index.tolist() == ["serine", "urea"]
    assert "2 of 5" in codes(cohort)["features_described"].message


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.from_regex(r"[1-9a-c][0-9a-c]{0,2}-[0-9]", fullmatch=True), min_size=1, unique=True
    ),
    st.sampled_from(["{}.mzML Peak area", "Area: {}.raw (F1)", "C:\\data\\{}.d", "{}"]),
    st.booleans(),
)
def test_ids_are_matched_whatever_the_software_did(ids, form, through_r):
    names = [form.format(id) for id in ids]
    if through_r and "\\" not in form:
        names = ["".join(c if c.isalnum() else "." for c in name) for name in names]
        names = [f"X{name}" if name[0].isdigit() else name for name in names]
    assert partners(ids, names[::-1]).tolist() == list(range(len(ids)))[::-1]


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (["a-1", "a_1"], ["a.1"]),
        (["P1+"], ["P1-"]),
        (["S1"], ["S1_D"]),
        (["S1"], ["S1.raw", "S1.d"]),
    ],
)
def test_ids_that_are_not_one_to_one_stay_apart(ids, names):
    assert (partners(ids, names) < 0).all()


def test_a_shared_affix_is_kept_where_it_tells_samples_apart():
    names = np.array([f"{id}_{visit}" for id in IDS for visit in ("T0", "T1")], object)
    assert respelt(names, np.array(IDS, object)).tolist() == names.tolist()
