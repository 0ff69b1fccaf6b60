import numpy as np
import pandas as pd
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

from mmray.cohorts.quality.correction import drift
from mmray.common.errors import InputError
from tests.cohorts.examples import assert_same

ORDER = np.arange(1, 63)
IS_QC = ORDER % 31 % 3 == 1
TRUE = np.where(IS_QC, 100, np.random.default_rng(0).uniform(50, 150, 62))
RUN = pd.DataFrame(
    {
        "id": [f"s{number:02}" for number in ORDER],
        "label": np.where(IS_QC, "QC", np.where(ORDER % 2, "a", "b")),
        "Run order": ORDER,
        "Batch": 1 + (ORDER > 31),
        "steady": TRUE,
        "drifting": TRUE * np.where(ORDER > 31, 5 * np.exp(-0.02 * ORDER), np.exp(0.03 * ORDER)),
        "noisy": TRUE * np.where(ORDER % 2, 0.4, 1.6),
    }
)
BLANK = pd.DataFrame([{"id": "w", "label": "water", "steady": 30, "drifting": 1, "noisy": 1}])


def features(cohort):
    return cohort.blocks["metabolomics"].features


def test_the_drift_curve_is_lowess():
    order, at = np.arange(0.0, 100, 5), np.arange(0.0, 96)
    logs = np.sin(order / 20)[:, None] + np.random.default_rng(1).normal(0, 0.1, (20, 3))
    expected = [lowess(column, order, frac=0.75, it=0, xvals=at) for column in logs.T]
    np.testing.assert_allclose(np.log(drift(np.exp(logs), order, at)).T, expected, atol=1e-6)


def test_drift_and_batch_steps_are_taken_out(load):
    corrected = features(load(RUN, quality={"correct_drift": True}))
    ratio = corrected["drifting"] / corrected["steady"]
    np.testing.assert_allclose(ratio[:"s28"], ratio.iloc[0])
    np.testing.assert_allclose(ratio["s32":"s59"], ratio.iloc[0])  # Between the batches' QC rows.
    np.testing.assert_allclose(corrected["steady"], TRUE[~IS_QC])


def test_a_block_s_own_qc_rows_are_used(load):
    patients = RUN.loc[~IS_QC, ["id", "label", "Batch"]]
    lab = RUN.drop(columns="label").assign(id=RUN["id"].mask(IS_QC, "QC_" + RUN["id"].str[1:]))
    quality = {"correct_drift": True, "max_qc_rsd": 0.3}
    joined = load(patients, blocks={"metabolomics": {"table": lab}}, quality=quality)
    assert_same(joined, load(RUN, quality=quality))


def test_no_patient_s_label_or_values_reach_another_row(load):
    quality = {"correct_drift": True, "max_qc_rsd": 0.3, "min_blank_ratio": 3, "blank": "water"}
    run = pd.concat([RUN, BLANK], ignore_index=True)
    changed = run.assign(label=run["label"].replace({"a": "b", "b": "a"}))
    changed.loc[1, ["steady", "drifting", "noisy"]] = 1e6
    one, other = (features(load(own, quality=quality)).drop("s02") for own in (run, changed[::-1]))
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_features_that_vary_in_qc_rows_are_dropped(load):
    assert list(features(load(RUN, quality={"max_qc_rsd": 0.2}))) == ["steady"]
    assert len(features(load(RUN)).columns) == 3


def test_blanks_drop_features_or_without_qc_rows_censor_cells(load):
    quality = {"blank": "water", "min_blank_ratio": 4}
    assert list(features(load(pd.concat([RUN, BLANK]), quality=quality))) == ["drifting", "noisy"]
    censored = features(load(pd.concat([RUN[~IS_QC], BLANK]), quality=quality))["steady"]
    np.testing.assert_array_equal(censored, np.where(TRUE < 120, 0, TRUE)[~IS_QC])


@pytest.mark.parametrize(
    ("table", "quality", "message"),
    [
        (RUN[~IS_QC], {"max_qc_rsd": 0.3}, "needs 3 pooled QC rows"),
        (RUN, {"min_blank_ratio": 3}, "needs blank rows"),
        (RUN[:38], {"correct_drift": True}, "batch '2' has 3"),
        (RUN.drop(columns="Run order"), {"correct_drift": True}, "`order`"),
    ],
)
def test_a_setting_without_its_rows_is_refused(load, table, quality, message):
    with pytest.raises(InputError, match=message):
        load(table, quality=quality)
