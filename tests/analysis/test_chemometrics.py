import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.simca import SIMCA
from mmray.preprocess.blocks import Preprocessing
from tests.in_process import run_in_process

LIPIDS = [f"PC {j}" for j in range(6)]
METABOLITES = [f"m{j}" for j in range(12)]


def simulated():
    """Twenty people, two tissues each. m0 and PC 0 differ by tissue, and m1 rises with age."""
    rng, person, tissue = np.random.default_rng(0), np.arange(40) // 2, np.arange(40) % 2
    age, logs = rng.uniform(20, 80, 20)[person], rng.normal(6, 0.3, (40, 19))
    logs[:, [0, 12]] += tissue[:, None]
    logs[:, 1] += age / 40
    table = pd.DataFrame(np.exp(logs), columns=[*METABOLITES, *LIPIDS, "standard"])
    table[[*LIPIDS, "standard"]] *= rng.lognormal(0, 1, (40, 1))
    table.insert(0, "id", [f"s{row:02}" for row in range(40)])
    sex = np.array(["f", "m"])[person % 2]
    return table.assign(person=person, tissue=np.array(["a", "b"])[tissue], age=age, sex=sex)


def study(**changes):
    blocks = {
        "lipids": {"columns": [*LIPIDS, "standard"]},
        "metabolomics": {"columns": METABOLITES},
    }
    cohort = {"table": simulated(), "id": "id", "label": "tissue", "group": "person"}
    by_standard = {"internal_standards": {"standards": {"PC": "standard"}}}
    return {
        "protocol": "chemometrics",
        "cohorts": {"tissues": cohort | {"blocks": blocks}},
        "preprocess": {"lipids": [by_standard, "log10", "autoscale"]},
        "covariates": ["age", "sex"],
        "splits": {"repeats": 2},
        "permutations": 0,
    } | changes


@pytest.fixture(scope="module")
def tables():
    everything = run_in_process(study()).tables
    assert set(everything["scores"]["status"]) == {"ok"}
    assert everything["scores"].groupby("task")["split"].max().to_dict() == {
        "b_vs_a": 1,
        "b_vs_a_random_splits": 2,
    }
    return {name: table[table["task"] == "b_vs_a"] for name, table in everything.items()}


def test_every_modality_is_tested_on_the_same_whole_subjects(tables):
    (tested,) = set(tables["predictions"].groupby(["modality", "model"])["id"].agg(tuple))
    assert (
        simulated().set_index("id").loc[list(tested), "person"].value_counts().tolist() == [2] * 6
    )


def test_counts_follow_the_verdicts(tables):
    verdicts = tables["simca_distances"].merge(tables["samples"][["id", "label"]])
    own, keys = verdicts["label"] == verdicts["class"], ["modality", "class"]
    counts = tables["class_counts"].query("model == 'simca'").set_index(keys).sort_index()
    assert counts["tp"].tolist() == verdicts[own].groupby(keys)["accepted"].sum().tolist()
    assert counts["fp"].tolist() == verdicts[~own].groupby(keys)["accepted"].sum().tolist()
    np.testing.assert_allclose(counts["specificity"], counts["tn"] / 6)
    assert (counts["sensitivity_low"] < counts["sensitivity_high"]).all()


def test_simcas_components_are_chosen_by_its_left_out_verdicts(tables):
    table = simulated()
    table = table[~table["id"].isin(tables["predictions"]["id"])]
    X, y = table[METABOLITES].to_numpy(), (table["tissue"] == "b").to_numpy(int)
    steps = {"features": ["total_sum", "log10", "autoscale"]}
    right = np.zeros(5)
    for person in set(table["person"]):
        out = (table["person"] == person).to_numpy()
        fitted, Z = Preprocessing(steps, Columns.of(METABOLITES)).learn(X[~out])
        for count in range(5):
            accepted = SIMCA(count + 1, scale=False).fit(Z, y[~out]).accepts(fitted.apply(X[out]))
            right[count] += (accepted == np.eye(2)[y[out]]).all(axis=1).sum()
    tried = tables["candidates"].query("modality == 'metabolomics' and model == 'simca'")
    np.testing.assert_allclose(tried["score"], right / len(y))


def test_planted_molecules_lead_by_vip_and_by_the_paired_test(tables):
    fused = tables["molecules"].query("modality == 'combined'").set_index("feature")
    assert set(fused["vip"].nlargest(2).index) == {"m0", "PC 0"}
    assert (fused.loc[["m0", "PC 0"], "loading"] > 0).all()
    ratios = np.log(simulated()["PC 0"] / simulated()["standard"]).to_numpy()
    paired = stats.ttest_rel(ratios[::2], ratios[1::2]).pvalue
    assert fused.loc["PC 0", "p_value"] == pytest.approx(paired)
    assert set(tables["anova"]["term"]) == {"(class)", "age", "sex"}
    assert tables["correlations"].set_index("feature")["correlation"].idxmax() == "m1"


def test_each_block_has_a_pca_and_the_fusion_a_sum_pca(tables):
    components = tables["pca_components"]
    blocks = components.groupby("modality")["block"].nunique().to_dict()
    assert blocks == {"combined": 2, "lipids": 1, "metabolomics": 1}
    np.testing.assert_allclose(
        components.groupby(["modality", "component"])["contribution"].sum(), 1
    )
    assert len(tables["pca_scores"]) == 3 * 40


def test_a_misspelt_covariate_is_refused():
    with pytest.raises(InputError, match="Did you mean 'age'"):
        run_in_process(study(covariates=["agee"]))
