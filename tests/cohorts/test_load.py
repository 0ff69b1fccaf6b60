import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from tests.cohorts.examples import assert_same, codes

FRAME = simulate(30, 4, missing=0)
METABOLITES = list(FRAME.columns[-4:])
BARE = FRAME.drop(columns=list(CLINICAL))


def features(cohort, block="metabolomics"):
    return cohort.blocks[block].features


def test_spellings_of_a_class_are_one_class(load):
    cohort = load("id,label,a\n1,Case,1\n2,case ,2\n3,CASE,3\n4,Case,5\n5,ND,4\n6,None,7\n")
    assert cohort.samples["label"].tolist() == ["Case"] * 4 + ["ND", "None"]


def test_numeric_labels_are_classes_and_other_rows_are_counted(load):
    cohort = load(
        "id,label,a\na,0,1\nb,15.0,2\nc,15,3\nd,,4\nq,QC,5\nq,qc,5\ne,Blank,0\nQC_2,NA,5\n"
    )
    assert cohort.samples["label"].tolist() == ["0", "15", "15"]
    reasons = cohort.set_aside["reason"].value_counts().to_dict()
    assert reasons == {"pooled QC": 3, "no label": 1, "blank": 1}


def test_ids_are_kept_as_typed_and_joined(load):
    other = "id,b\n1 A,30\n1,20\n001,10\n7,40\n99,0\n"
    cohort = load(
        "id,label,a\n001,x,1\n1,y,2\n1 A,x,3\n007,y,4\n8,y,5\n",
        {"b.csv": other},
        blocks={"a": {}, "b": {"table": "b.csv"}},
    )
    assert features(cohort, "b")["b"].to_dict() == {"001": 10, "007": 40, "1": 20, "1 A": 30}
    assert cohort.set_aside.to_numpy().tolist() == [
        ["8", "not in b.csv"],
        ["99", "not in table.csv"],
    ]
    assert "007 = 7" in codes(cohort)["ids_matched"].message


def test_an_id_that_could_be_two_samples_joins_neither(load):
    other = pd.DataFrame({"id": [1.0, 2.0, 3.0], "b": [5.5, 6.5, 7.5]})
    cohort = load("id,label,a\n01,x,1\n001,y,2\n2,x,3\n3,y,4\n", blocks={"b": {"table": other}})
    assert list(cohort.samples.index) == ["2", "3"]


def test_a_block_with_samples_in_columns_is_joined_under_any_id_name(load):
    wide = BARE.set_index("id")[METABOLITES].T.rename_axis("compound").to_csv()
    cohort = load(
        BARE[["id", "label"]], {"m.csv": wide}, blocks={"metabolomics": {"table": "m.csv"}}
    )
    assert_same(cohort, load(BARE))


@pytest.mark.parametrize("keys", [{}, {"id": "id"}])
def test_the_same_id_twice_is_refused_with_both_rows(load, keys):
    with pytest.raises(InputError, match=r"'S002' is given twice.*row 3,.*row 32,"):
        load(pd.concat([BARE, BARE[1:2]]), **keys)


def test_names_are_kept_and_made_distinct(load):
    names = ["PC(34:1)", "2,3-DPG", "[M+H]+", "β-alanine", "<b>x</b>", "=SUM(A1)", "LPC 20:1"]
    frame = simulate(10, 9).drop(columns=list(CLINICAL))
    cohort = load(frame.to_csv(index=False, header=["id", "label", *names, "LPC 20:1", ""]))
    assert list(features(cohort)) == [*names, "LPC 20:1 (2)", "unnamed"]
    assert "'LPC 20:1 (2)', 'unnamed'" in codes(cohort)["feature_renamed"].message


def test_a_name_in_two_blocks_gets_each_block_s_name(load):
    cohort = load(BARE, blocks={"urine": {}, "serum": {"table": BARE.iloc[:, :3]}})
    assert list(features(cohort, "serum")) == ["metabolite_001 (serum)"]
    assert list(features(cohort, "urine"))[:2] == ["metabolite_001 (urine)", "metabolite_002"]


def test_below_detection_is_zero_unless_logged_and_missing_is_nan(load):
    text = "id,label,a\n1,x,< LOD\n2,y,FAILED\n3,x,No Peak\n4,y,2.5\xa0\n5,y,\n"
    np.testing.assert_equal(features(load(text))["a"].to_numpy(), [0, np.nan, 0, 2.5, np.nan])
    assert features(load(text, blocks={"m": {"logged": True}}), "m")["a"].count() == 1


@pytest.mark.parametrize("cell", ["04-Jan", ">90", "-999"])
def test_other_text_among_numbers_is_refused_until_it_is_explained(load, cell):
    text = f"id,label,a\n1,x,1.5\n2,y,{cell}\n3,x,2\n"
    with pytest.raises(InputError, match=rf"table\.csv, row 3, column 3: '?{cell}.*replace"):
        load(text)
    assert features(load(text, options={"replace": {cell: 90}}))["a"].tolist() == [1.5, 90, 2]


def test_a_mostly_unknown_word_does_not_make_a_metabolite_text(load):
    with pytest.raises(InputError, match="'gone' is not a number"):
        load(BARE.assign(rare=["gone"] * 27 + [1.5, 2.5, 3.5]))


def test_clinical_words_and_declared_codes_are_categories(load):
    frame = FRAME.assign(sex=["Male", "male ", "Female"] * 10, ward=[1, 2, None] * 10)
    blocks = {"clinical": {"columns": ["age", "sex", "ward"], "categorical": "ward"}}
    clinical = features(load(frame, blocks=blocks), "clinical")
    assert list(clinical["sex"].cat.categories) == ["Female", "Male"]
    assert list(clinical["ward"].cat.codes[:3]) == [0, 1, -1]
    assert clinical["age"].tolist() == FRAME["age"].tolist()


STRAYS = {
    "Injection order": np.arange(30) * 3.5,
    "anything": np.random.default_rng(0).permutation(30) + 501,
    "Plate": [1, 2, 3] * 10,
    "hospital_id": np.arange(30) * 977 + 10_000,
    "doctor": [f"seen by {n % 7}" for n in range(30)],
    "y": FRAME["label"].map({"case": 2.5, "control": 1}),
    "Age": FRAME["age"],
    "Total": BARE[METABOLITES].sum(axis=1),
}


@pytest.mark.parametrize("name", STRAYS)
def test_what_is_not_a_metabolite_is_left_out_and_named(load, name):
    cohort = load(BARE.assign(**{name: STRAYS[name]}))
    assert list(features(cohort)) == METABOLITES
    assert codes(cohort)["column_left_out"].subject == name
    assert name in cohort.annotations


def test_a_doubtful_column_that_is_asked_for_is_used_with_a_warning(load):
    cohort = load(BARE.assign(n=range(30)), blocks={"metabolomics": {"columns": ["n"]}})
    assert list(features(cohort)) == ["n"]
    assert codes(cohort)["doubtful_feature"].level == "warning"


def test_repeated_subjects_and_batches_are_found_unless_ignored(load):
    frame = BARE.assign(Patient=np.arange(30) // 2, Batch=["a", "b", "c"] * 10)
    cohort = load(frame)
    assert cohort.samples[["group", "batch"]].nunique().tolist() == [15, 3]
    assert {"group_assumed", "batch_assumed"} <= set(codes(cohort))
    assert list(load(frame, ignore=["Patient", "Batch"]).samples) == ["label"]


def test_a_block_s_table_may_hold_the_batch_and_a_second_block(load):
    lab = FRAME.drop(columns="label").assign(Run=["a", "b", "c"] * 10)
    blocks = {"clinical": {"table": lab, "columns": list(CLINICAL)}, "m": {"table": lab}}
    cohort = load(BARE[["id", "label"]][::-1], blocks=blocks, batch="run")
    assert cohort.samples["batch"].tolist() == ["a", "b", "c"] * 10
    assert list(features(cohort, "m")) == METABOLITES and "column_left_out" not in codes(cohort)


def test_tables_that_disagree_on_a_label_are_reported(load):
    lab = BARE.assign(label=BARE["label"].map({"case": 1, "control": 0}))
    assert "labels_disagree" not in codes(load(BARE, blocks={"m": {"table": lab}}))
    lab.loc[4, "label"] ^= 1
    assert "'S005'" in codes(load(BARE, blocks={"m": {"table": lab}}))["labels_disagree"].message


def test_a_first_column_of_codes_is_the_id(load):
    cohort = load(BARE.rename(columns={"id": "Akte"}).assign(Akte=np.arange(30) * 37 + 1000))
    assert list(features(cohort)) == METABOLITES and cohort.samples.index[1] == "1037"


def test_ids_that_look_alike_are_not_a_group(load):
    assert "group" not in load(BARE.assign(id=["001", *map(str, range(1, 30))])).samples


def test_ignore_wins_over_a_block_s_list(load):
    cohort = load(FRAME, ignore="crp", blocks={"clinical": {"columns": ["age", "crp"]}})
    assert list(features(cohort, "clinical")) == ["age"]


def test_standard_care_is_not_a_calibration_standard(load):
    assert len(load(BARE.assign(Type=["Standard", "Intensive"] * 15)).samples) == 30


def test_samples_without_a_group_are_not_one_group(load):
    cohort = load(BARE.assign(kin=["A", "a ", None] * 10), group="kin")
    assert cohort.samples["group"].nunique() == 11


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_the_order_of_rows_and_blocks_changes_nothing(load, dropped):
    frame = FRAME.drop(columns=dropped)
    frame.iloc[1, -9:] = frame.iloc[0, -9:]
    frame.loc[[0, 1, 2], "label"] = ["case", "control", "QC"]
    blocks = {"metabolomics": {}, "clinical": {"columns": list(CLINICAL)}}
    one = load(frame, blocks=blocks)
    other = load(frame[::-1], blocks=dict(reversed(blocks.items())))
    assert_same(one, other)
    assert one.findings == other.findings
    assert one.set_aside.equals(other.set_aside)


def test_a_threshold_makes_the_label_and_its_column_is_no_feature(load):
    frame = FRAME.drop(columns="label").assign(days=[90, 91, None] * 10)
    label = {"column": "days", "at_most": 90, "case": "died", "control": "lived"}
    cohort = load(frame, label=label, blocks={"clinical": {}})
    assert cohort.samples["label"].tolist() == ["died", "lived"] * 10
    assert "days" not in features(cohort, "clinical")


def test_filters_come_before_the_check_on_ids_and_ranges_pick_columns(load):
    frame = pd.concat([FRAME.assign(visit="T0"), FRAME.assign(visit="T1")])
    blocks = {"m": {"columns": [{"first": METABOLITES[1], "last": METABOLITES[3]}]}}
    cohort = load(frame, keep={"Visit": "t0"}, drop={"id": ["S001"]}, blocks=blocks)
    assert features(cohort, "m").shape == (29, 3)


def test_tables_are_stacked_on_their_common_features_as_batches(load):
    second = BARE[BARE.columns[::-1]].drop(columns=METABOLITES[0]).rename(columns=str.upper)
    with pytest.raises(InputError, match="id_prefix"):
        load([BARE, second])
    cohort = load([{"path": BARE, "name": "A"}, {"path": second, "name": "B", "id_prefix": "b"}])
    assert cohort.samples["batch"].tolist() == ["A"] * 30 + ["B"] * 30
    np.testing.assert_array_equal(features(cohort), np.tile(BARE[METABOLITES[1:]], (2, 1)))
    assert METABOLITES[0] in codes(cohort)["columns_not_shared"].message


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"label": "lable"}, "Did you mean 'label'"),
        ({"label": None}, "It could be 'label'"),
        ({"label": "bmi"}, "too many for classes"),
        ({"group": "smokr"}, "Did you mean 'smoker'"),
        ({"group": "label"}, "subject or family"),
        ({"ignore": "bmj"}, "Did you mean 'bmi'"),
        ({"keep": {"sex": "Femal"}}, "Did you mean 'Female'"),
        ({"keep": {"label": "case"}}, "nothing to compare"),
        ({"quality": {"blank": "contrl"}}, "Did you mean 'control'"),
        ({"blocks": {"a": {"columns": ["label"]}}}, "is the label"),
        ({"blocks": {"a": {"columns": ["sex"]}}}, "kind: clinical"),
        ({"blocks": {"a": {"columns": ["bmi"]}, "b": {"columns": ["bmi"]}}}, "in the block 'a'"),
        ({"blocks": {"a": {}, "b": {}}}, "Only one of the blocks"),
        ({"blocks": {"a": {"table": BARE.assign(id=BARE["id"] + "x")}}}, "No id of"),
    ],
)
def test_a_study_that_does_not_fit_its_table_is_refused(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(FRAME, **keys)
