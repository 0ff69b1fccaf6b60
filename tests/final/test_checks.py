import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.final.batches import MARKERS, NAMES, batch, saved, times

TRAIN, NEW = batch(160, 0), batch(240, 1)


@pytest.fixture(scope="module", params=[{}, {"panel": 4}], ids=["whole", "panel"])
def model(request, tmp_path_factory):
    return saved(TRAIN, tmp_path_factory.mktemp("run"), final=request.param)[1]


def agreement(found, expected):
    return np.mean(found["predicted"].to_numpy() == expected["predicted"].to_numpy())


@given(st.integers(1, 240), st.sampled_from([["case"], ["control"], ["case", "control"]]))
def test_ordinary_batches_of_any_size_and_mix_keep_their_calls(model, rows, labels):
    new = batch(2 * rows, rows).query("label in @labels")[:rows]
    found = model.predict(new)
    assert found["unusual"].sum() <= 0.02 * len(new)
    assert (
        found["p_case"].tolist()
        == model.answers(new[NAMES].to_numpy(copy=True).copy())[0][:, 1].tolist()
    )


@pytest.mark.parametrize("labels", [["case", "control"], ["control"]])
def test_one_factor_on_the_whole_batch_is_corrected(model, labels):
    new = NEW.query("label in @labels")
    found = model.predict(times(new, 1.4))
    assert agreement(found, model.predict(new)) > 0.97
    assert [finding.code for finding in found.attrs["findings"]] == ["batch_corrected"]


def test_named_batches_are_corrected_each_on_its_own_in_any_row_order(model):
    new = pd.concat([times(NEW[:120], 1.5), times(NEW[120:], 0.7)])
    assert model.predict(new)["unusual"].all()
    new["Batch"] = np.repeat(["May", "June"], 120)
    found = model.predict(new)
    assert agreement(found, model.predict(NEW)) > 0.97
    assert model.predict(new[::-1])["p_case"][::-1].tolist() == pytest.approx(found["p_case"])


def test_batches_too_small_to_show_a_shift_are_looked_at_together(model):
    found = model.predict(times(NEW, 1.2).assign(Batch=[f"day {k // 2}" for k in range(len(NEW))]))
    assert agreement(found, model.predict(NEW)) > 0.97


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (times(NEW, np.nan, MARKERS), "empty"),
        (times(NEW, 0, MARKERS), "below detection"),
        (times(NEW, 18, ["m1"]), "another unit"),
        (times(NEW, 1000), "another unit"),
        (times(NEW, np.exp(np.random.default_rng(0).normal(0, 0.3, 30))), "shifted"),
        (times(NEW, 1.35, MARKERS), "shifted together"),
        (NEW.assign(**np.log2(NEW[NAMES])), "another"),
        (times(NEW[:1], np.nan, MARKERS), "empty"),
        (times(NEW[:1], 50, ["m1"]), "far outside"),
    ],
)
def test_calls_are_withheld_with_the_columns_named(model, new, reason):
    found = model.predict(new)
    assert found["predicted"].isna().all()
    assert found["reason"].str.contains(f"{reason}.*'m[0-3]'").all()


def test_faults_cost_only_the_rows_and_the_columns_that_matter(model):
    unread = NAMES[4 + np.argmin(model._gauge.reliance[4:])]
    assert not model.predict(times(NEW, np.nan, [unread]))["unusual"].any()
    found = model.predict(pd.concat([times(NEW[:3], 1000), NEW[3:]]))
    assert np.flatnonzero(found["unusual"]).tolist() == [0, 1, 2]
    assert agreement(found[3:], model.predict(NEW[3:])) == 1


def test_headers_as_r_spells_them_and_a_workbook_of_several_sheets_are_read(tmp_path):
    names = {"m0": "2-Oxoglutarate", "m1": "PC aa C34:1"}
    model = saved(TRAIN.rename(columns=names), tmp_path)[1]
    expected = model.predict(NEW.rename(columns=names))["p_case"].tolist()
    new = NEW.rename(columns={"m0": "X2.Oxoglutarate", "m1": "PC.aa.C34.1"})
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        new.iloc[:, :17].to_excel(book, sheet_name="Positive", index=False)
        new.iloc[::-1, [0, *range(17, 32)]].to_excel(book, sheet_name="Negative", index=False)
    assert model.predict(tmp_path / "new.xlsx")["p_case"].tolist() == pytest.approx(expected)


def test_a_few_samples_with_a_clinical_value_in_another_unit_are_withheld(tmp_path):
    def with_crp(table):
        noise = np.random.default_rng(len(table)).normal(size=len(table))
        return table.assign(crp=np.exp(0.6 * (noise + 2 * (table["label"] == "case"))))

    blocks = {"clinical": {"columns": ["crp"]}, "metabolomics": {}}
    model = saved(with_crp(TRAIN), tmp_path, {"blocks": blocks}, final={"features": ["crp"]})[1]
    new = with_crp(NEW)[:6]
    assert not model.predict(new)["unusual"].any()
    assert model.predict(times(new, 10, ["crp"]))["reason"].str.contains("unit.*'crp'").all()


def test_gaps_as_common_as_in_training_are_no_fault(tmp_path):
    def gapped(table):
        lost = np.random.default_rng(len(table)).random((len(table), len(NAMES))) < 0.15
        return times(table, np.where(lost, np.nan, 1))

    model = saved(gapped(TRAIN), tmp_path)[1]
    assert model.predict(gapped(NEW))["unusual"].mean() <= 0.02
    assert model.predict(times(gapped(NEW), np.nan, MARKERS))["unusual"].all()
    assert model.predict(times(NEW[:1], np.nan))["unusual"].all()


def test_a_batch_that_adjust_never_saw_is_corrected(tmp_path):
    train = pd.concat([times(TRAIN[:80], 1.3), TRAIN[80:]]).assign(plate=np.repeat(["A", "B"], 80))
    model = saved(train, tmp_path, {"batch": "plate"}, adjust={"batch": True})[1]
    seen = model.predict(NEW.assign(plate="B"))
    assert not seen.attrs["findings"]
    assert agreement(model.predict(times(NEW, 0.7).assign(plate="C")), seen) > 0.95


def test_a_batch_that_differs_as_the_training_batches_did_keeps_its_calls(tmp_path):
    def on_plates(table, rows, seed):
        plates = np.arange(len(table)) // rows
        factors = np.random.default_rng(seed).lognormal(0, 0.2, (plates[-1] + 1, len(NAMES)))
        return times(table, factors[plates]).assign(plate=plates)

    new, final = on_plates(NEW, 40, 1).assign(plate=lambda t: t["plate"] + 99), {"panel": 4}
    model = saved(on_plates(batch(480, 2), 15, 2), tmp_path, {"batch": "plate"}, final=final)[1]
    found = model.predict(new)
    assert found["unusual"].mean() < 0.2
    right = (found["predicted"] == NEW["label"])[~found["unusual"]].mean()
    assert right == pytest.approx(model.expected["accuracy"][0], abs=0.06)
    assert saved(TRAIN, tmp_path, final=final)[1].predict(new)["unusual"].mean() > 0.8


def test_a_batch_is_brought_to_the_training_level_by_its_own_qc_rows(tmp_path):
    def in_a_run(table, level):
        pooled = pd.DataFrame([TRAIN[NAMES].median()] * 8).assign(label="QC")
        pooled = pooled.assign(id=[f"pool{k}" for k in range(8)], place=np.linspace(0, 1, 8))
        run = pd.concat([table.assign(place=np.linspace(0, 1, len(table))), pooled])
        drift = np.exp(np.outer(run["place"], np.linspace(0.5, -0.5, len(NAMES))))
        return times(run.reset_index(drop=True), drift * level)

    cohort = {"order": "place", "quality": {"correct_drift": True}}
    model = saved(in_a_run(TRAIN, 1), tmp_path, cohort)[1]
    found, level = model.predict(in_a_run(NEW, 1)), np.linspace(0.4, 1.5, len(NAMES))
    assert found["id"].tolist() == NEW["id"].tolist()
    assert model.predict(in_a_run(NEW, level))["p_case"].tolist() == pytest.approx(found["p_case"])
    assert model.predict(NEW)["reason"].str.contains("QC rows").all()
    second = in_a_run(NEW, level).assign(id=lambda run: run["id"] + "b", Batch="two")
    both = model.predict(pd.concat([in_a_run(NEW, 1).assign(Batch="one"), second]))
    assert both["p_case"].tolist() == pytest.approx(found["p_case"].tolist() * 2)


def with_isomers(table, path, swapped=False):
    """Write `m0` and its twin `m4` under one name."""
    order = ["m4", *NAMES[1:4], "m0", *NAMES[5:]] if swapped else NAMES
    names = ["LPC 20:1" if name in ("m0", "m4") else name for name in order]
    table[["id", "label", *order]].set_axis(["id", "label", *names], axis=1).to_csv(
        path, index=False
    )
    return path


@pytest.mark.parametrize(("twin", "called"), [(5, True), (0.55, False)])
def test_repeated_names_go_by_their_levels_or_get_no_call(tmp_path, twin, called):
    train, new = (times(table, twin, ["m4"]) for table in (TRAIN, NEW))
    model = saved(with_isomers(train, tmp_path / "train.csv"), tmp_path)[1]
    found = model.predict(with_isomers(new, tmp_path / "new.csv", swapped=True))
    renamed = model.predict(new.rename(columns={"m0": "LPC 20:1", "m4": "LPC 20:1 (2)"}))
    assert not renamed["unusual"].any()
    if called:
        assert found["p_case"].tolist() == pytest.approx(renamed["p_case"])
    else:
        assert found["reason"].str.contains("same name: 'LPC 20:1'").all()
