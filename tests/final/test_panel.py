import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from mmray.cli import app
from mmray.common.errors import InputError
from mmray.report import figure
from tests.final.batches import MARKERS, NAMES, batch, saved, times

TRAIN, NEW = batch(200, 0), batch(2000, 1)


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    return saved(TRAIN, tmp_path_factory.mktemp("run"), final={"panel": 2, "sensitivity": 0.95})


def test_a_panel_is_credited_with_its_own_score_and_reaches_its_sensitivity(panel):
    results, model = panel
    stated = results.final_model.iloc[0]
    found = model.predict(NEW[["id", *model.columns.names]])
    assert (stated["model"], stated["features"], stated["cutoff"]) == ("logistic", 2, model.cutoff)
    assert (
        stated["ci_low"]
        < roc_auc_score(NEW["label"] == "case", found["p_case"])
        < stated["ci_high"]
    )
    assert stated["auc"] < results.scores["auc"].mean() - 0.02
    # A cut-off from 100 cases has a standard error of 0.022 in its sensitivity.
    assert (found["predicted"][1::2] == "case").mean() == pytest.approx(0.95, abs=2.5 * 0.022)
    assert figure(results, "panel_roc").table["curve"].nunique() == 3


def test_choosing_members_and_size_on_noise_earns_nothing(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).lognormal(size=(60, 300))).add_prefix("m")
    settings = {"final": {"panel": "auto"}, "panels": {"sizes": [2, 5]}, "splits": {"repeats": 2}}
    stated = saved(TRAIN[["id", "label"]][:60].join(noise), tmp_path, **settings)[0].final_model
    assert stated["auc"].item() < 0.65  # Choosing on all rows would give about 0.85.


def test_the_equation_is_statsmodels_and_gives_the_saved_probabilities(tmp_path):
    def with_clinic(table):
        rng = np.random.default_rng(3)
        table = table.assign(
            age=rng.normal(60, 9, len(table)), smoker=rng.choice(["no", "past", "yes"], len(table))
        )
        return table.mask(
            (rng.random(table.shape) < 0.05) & table.columns.isin(["m0", "age", "smoker"])
        )

    blocks = {"clinical": {"columns": ["age", "smoker"]}, "metabolomics": {}}
    final = {"features": ["M0", "m1", "age", "smoker"], "specificity": 0.8}
    results, model = saved(train := with_clinic(TRAIN), tmp_path, {"blocks": blocks}, final=final)
    terms = results.equation.set_index("feature")

    def by_hand(table):
        values = table.assign(
            **{
                f"smoker = {level}": (table["smoker"] == level)
                .astype(float)
                .where(table["smoker"].notna())
                for level in ("past", "yes")
            }
        )
        values = values[terms.index[1:]].fillna(terms["if_empty"])
        return sm.add_constant(values.assign(**np.log2(values[["m0", "m1"]])))

    new = with_clinic(NEW[:200])
    expected = expit(by_hand(new).to_numpy() @ terms["coefficient"].to_numpy())
    np.testing.assert_allclose(model.predict(new)["p_case"], expected, atol=1e-9)
    fit = sm.Logit(train["label"] == "case", by_hand(train)).fit(disp=False)
    reference = np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]
    np.testing.assert_allclose(terms[["odds_ratio", "ci_low", "ci_high"]][1:], reference, rtol=0.04)
    assert "not allowed for" in results.final_model["note"].item()


def test_a_panel_on_normalised_values_needs_its_whole_block_and_has_no_equation(tmp_path):
    steps = {"metabolomics": ["total_sum", "log10", "autoscale"]}
    results, model = saved(TRAIN, tmp_path, final={"features": MARKERS}, preprocess=steps)
    assert model.columns.names.tolist() == NAMES
    assert "no_equation" in results.findings["code"].tolist()


@pytest.mark.parametrize(
    ("final", "message"),
    [
        ({"features": ["m0", "mm1"]}, "Did you mean 'm1'"),
        ({"panel": 2, "model": "ensemble"}, "single model"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "not both"),
        ({"sensitivity": 90}, "less than 1"),
    ],
)
def test_impossible_panels_are_refused(tmp_path, final, message):
    with pytest.raises(InputError, match=message):
        saved(TRAIN, tmp_path, final=final)


def test_validation_agrees_with_scikit_learn_and_statsmodels(panel):
    found = panel[1].validate(NEW[:400], label="label")
    metrics, table = (
        found.metrics.query("among == 'called'").set_index("metric"),
        found.predictions.dropna(),
    )
    is_case, odds = table["label"] == "case", np.log(table["p_case"] / table["p_control"])
    assert metrics["estimate"]["auc"] == pytest.approx(roc_auc_score(is_case, odds))
    hits = found.confusion.query("among == 'called' and label == predicted == 'case'")[
        "samples"
    ].item()
    assert hits == (table["predicted"][is_case] == "case").sum()
    wilson = sm.stats.proportion_confint(hits, is_case.sum(), method="wilson")
    assert metrics.loc["sensitivity", ["ci_low", "ci_high"]].tolist() == pytest.approx(
        wilson, abs=0.015
    )
    fits = {
        "calibration_slope": sm.Logit(is_case, sm.add_constant(odds)),
        "calibration_intercept": sm.Logit(is_case, np.ones(len(odds)), offset=odds),
    }
    for name, fit in ((name, own.fit(disp=False)) for name, own in fits.items()):
        expected = [fit.params.iloc[-1], *fit.conf_int().iloc[-1]]
        assert metrics.loc[name, ["estimate", "ci_low", "ci_high"]].tolist() == pytest.approx(
            expected, abs=1e-3
        )


def test_validation_takes_other_names_one_class_and_withheld_samples(panel):
    model, new = panel[1], NEW[:60]
    coded = new.assign(label=(new["label"] == "case") * 1)
    with pytest.raises(InputError, match="--case"):
        model.validate(coded, label="label")
    expected = model.validate(new, label="label").metrics
    pd.testing.assert_frame_equal(model.validate(coded, label="label", case="1").metrics, expected)
    assert "auc" not in model.validate(new[1::2], label="label").metrics["metric"].tolist()
    assert set(model.validate(times(new, 99), label="label").metrics["among"]) == {"all"}


def test_training_samples_in_a_validation_are_pointed_out(panel):
    mixed = pd.concat([TRAIN[:30].assign(id=range(30)), NEW[:70]])
    (warning,) = panel[1].validate(mixed, label="label").findings
    assert warning.message.startswith("30 of these 100 samples")
    assert not panel[1].validate(NEW, label="label").findings


def test_the_command_validates_and_writes_over_nothing_else(panel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.concat([times(NEW[:2], np.nan), NEW[2:80]]).to_csv("site.csv", index=False)
    model = str(panel[0].directory / panel[0].final_model["file"].item())
    command = ["predict", model, "site.csv", "--label", "label"]
    printed = CliRunner().invoke(app, command).stdout
    assert "Withheld: 2 of 80 samples." in printed
    assert "Calibration slope" in printed
    assert pd.read_csv("site_predictions.csv")["predicted"].isna().sum() == 2
    assert (tmp_path / "site_validation.html").read_text("utf-8").count("<svg") == 2
    (tmp_path / "site_validation.csv").write_text("mine")
    assert CliRunner().invoke(app, command).exit_code == 2
