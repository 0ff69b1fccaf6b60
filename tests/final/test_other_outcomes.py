import numpy as np
import pytest
import statsmodels.api as sm

from mmray.common.errors import InputError
from mmray.final.predict import final_model
from mmray.final.saving import save_final
from tests.final.batches import QUICK
from tests.in_process import run_in_process
from tests.simulated import OUTCOMES, measured_study, measured_table

PANEL = ["age", "metabolite_001", "metabolite_002"]


def saved(kind, folder, model, final):
    table = measured_table(kind, 1150)
    settings = QUICK | {"models": [model], "splits": {"repeats": 4}, "final": final}
    results = run_in_process(measured_study(kind, table[:150], **settings), folder)
    save_final(results)
    return results, final_model(results), table[:150], table[150:]


def design(table):
    return table[PANEL].assign(**np.log2(table[PANEL[1:]]))


def test_a_value_has_an_equation_and_an_interval_that_covers(tmp_path):
    results, model, train, new = saved("continuous", tmp_path, "pls", {"features": PANEL})
    terms, found = results.equation.set_index("feature"), model.predict(new)
    fit = sm.OLS(train["egfr"], sm.add_constant(design(train))).fit()
    expected = np.column_stack([fit.params, fit.conf_int()])[1:]
    np.testing.assert_allclose(terms[["coefficient", "ci_low", "ci_high"]][1:], expected, 0.03)
    by_hand = sm.add_constant(design(new)).to_numpy() @ terms["coefficient"].to_numpy()
    assert np.nanmax(np.abs(found["predicted"] - by_hand)) < 1e-8
    covered = np.mean((found["low"] <= new["egfr"].values) & (new["egfr"].values <= found["high"]))
    assert covered == pytest.approx(0.9, abs=0.05)
    metrics = model.validate(new, value="egfr").metrics.groupby("metric")["estimate"].first()
    assert metrics["coverage"] == pytest.approx(covered, abs=0.01)
    with pytest.raises(InputError, match="--value COLUMN"):
        model.validate(new, label="egfr")


def test_a_risk_has_a_cox_equation_and_a_chance_of_surviving(tmp_path):
    results, model, train, new = saved("survival", tmp_path, "ridge_cox", {"features": PANEL})
    terms, found = results.equation.set_index("feature"), model.predict(new)
    fit = sm.PHReg(train["days"], design(train), train["died"], ties="efron").fit()
    expected = np.exp(np.column_stack([fit.params, fit.conf_int()]))
    np.testing.assert_allclose(terms[["hazard_ratio", "ci_low", "ci_high"]][2:], expected, 0.01)
    intercept, baseline, *slopes = terms["coefficient"]
    by_hand = baseline ** np.exp(intercept + design(new).to_numpy() @ slopes)
    assert np.nanmax(np.abs(found["survival"] - by_hand)) < 1e-8
    metrics = model.validate(new, time="days", event="died").metrics
    metrics = metrics.groupby("metric")["estimate"].first()
    assert metrics["survival_observed"] == pytest.approx(metrics["survival_predicted"], abs=0.06)
    assert metrics["calibration_slope"] == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("final", [{}, {"panel": 3}])
@pytest.mark.parametrize("kind", OUTCOMES)
def test_ordinary_samples_are_predicted_and_another_unit_is_not(tmp_path, kind, final):
    _, model, _, new = saved(kind, tmp_path, {"continuous": "pls"}.get(kind, "ridge_cox"), final)
    assert model.predict(new)["unusual"].mean() <= 0.02
    found = model.predict(new.assign(metabolite_001=new["metabolite_001"] * 18))
    assert found.iloc[:, 1].isna().all()
    assert found["reason"].str.contains("metabolite_001").all()
