import numpy as np
import pytest

from mmray.cohorts.columns.scale import looks_logged
from mmray.cohorts.simulate import simulate

SCALES = {
    "amounts": (lambda X: X, False),
    "shares of the total": (lambda X: X / np.nansum(X, axis=1, keepdims=True), False),
    "median-scaled": (lambda X: X / np.nanmedian(X, axis=0), False),
    "log2": (np.log2, True),
    "log10": (np.log10, True),
    "autoscaled": (lambda X: (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0), True),
}


@pytest.mark.parametrize("name", SCALES)
def test_the_scale_is_told_whatever_one_row_holds(name):
    change, logged = SCALES[name]
    for seed in range(4):
        X = np.array(change(simulate(40, 30, seed=seed).filter(like="metabolite").to_numpy()))
        for wild in (X[0].copy(), 1e9, -1e9, np.nan):
            X[0] = wild
            assert looks_logged(X) == logged


@pytest.mark.parametrize("value", [np.nan, 0.0, 2.5])
def test_a_block_without_spread_is_left_as_amounts(value):
    assert not looks_logged(np.full((20, 3), value))


def test_logarithms_are_found_beside_a_clinical_column_and_zeros_are_gaps(load):
    frame = simulate(60, 30, missing=0.1).filter(regex="id|label|metab")
    names = frame.columns[2:]
    frame[names] = np.log2(frame[names] * 1000)
    expected = load(frame).blocks["metabolomics"]
    creatinine = np.random.default_rng(0).normal(85, 20, 60)
    block = load(frame.fillna(0).assign(Se_Cr=creatinine)).blocks["metabolomics"]
    assert block.logged and block.zeros_are_gaps and block.features.equals(expected.features)


@pytest.mark.parametrize("unit", [0.01, 1, 100])
def test_the_logarithm_of_one_more_is_a_logarithm(unit):
    X = simulate(80, 60).filter(like="metabolite").to_numpy()
    assert looks_logged(np.log1p(X / np.nanmedian(X) * 100 * unit))
