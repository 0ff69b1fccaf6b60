import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.final.foreign import SKLEARN_TREES
from mmray.final.model import FinalModel
from mmray.final.predict import final_model
from mmray.final.saving import save_final
from mmray.study.catalogue import catalogue
from tests.in_process import run_in_process

PATIENTS = simulate(260, 12, metabolite_effect=1.5).assign(plate=np.tile(["A", "B"], 130))
TRAIN, NEW = PATIENTS[:60], PATIENTS[60:]
COHORT = {
    "table": TRAIN,
    "id": "id",
    "label": "label",
    "batch": "plate",
    "blocks": {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}},
}


def run(folder, **settings):
    quick = {"permutations": 0, "splits": {"repeats": 2}, "panels": False, "learning_curve": False}
    study = {"cohorts": {"demo": COHORT}, "final": {"modality": "combined"}, "analyses": []}
    results = run_in_process(study | quick | settings, folder)
    save_final(results)
    return results


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("run"), adjust={"covariates": ["bmi"], "batch": True})


@pytest.fixture(scope="module")
def saved(results):
    return results.directory / results.final_model["file"][0]


def test_a_new_process_predicts_the_same_from_shuffled_columns_without_ray(
    results, saved, tmp_path
):
    NEW.drop(columns="label").sample(frac=1, axis=1, random_state=0).to_csv(
        tmp_path / "new.csv", index=False
    )
    script = (
        "import json, sys; from mmray.final.model import FinalModel;"
        "table = FinalModel.load(sys.argv[1]).predict(sys.argv[2]);"
        "print(json.dumps([table.p_case.tolist(), 'ray' in sys.modules]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, saved, tmp_path / "new.csv"])
    probabilities, has_ray = json.loads(printed)
    results_without_file = type(results)(**vars(results) | {"tables": dict(results.tables)})
    del results_without_file.tables["final_model"]
    never_saved = results_without_file.predict(NEW, modality="combined")
    assert probabilities == never_saved["p_case"].tolist()
    assert not has_ray


def test_the_ensemble_is_recommended_and_is_right_about_new_patients(results):
    model = final_model(results)
    predictions = model.predict(NEW)
    assert (model.name, model.classes) == ("ensemble", ("control", "case"))
    assert model.cutoff == pytest.approx((TRAIN["label"] == "case").mean(), abs=2e-4)
    assert predictions["id"].tolist() == NEW["id"].tolist()
    assert (predictions["predicted"].to_numpy() == NEW["label"]).mean() > 0.8
    assert predictions["unusual"].mean() < 0.03


def test_a_sample_is_predicted_the_same_alone(results):
    alone, among_others = results.predict(NEW[3:4]), results.predict(NEW)
    assert alone["p_case"][0] == pytest.approx(among_others["p_case"][3])


def test_missing_columns_and_unknown_models_are_refused_by_name(results):
    with pytest.raises(InputError, match=r"'crp', 'metabolite_007'"):
        results.predict(NEW.drop(columns=["crp", "metabolite_007"]))
    with pytest.raises(InputError, match="Did you mean 'plsda'"):
        results.predict(NEW, model="pls")


QUICKER = {
    "cnn1d": {"params": {"epochs": 2}},
    "cnn2d": {"params": {"epochs": 2}},
    "dweml": {"members": ["naive_bayes", "lda"]},
    "lda": {"genetic": {"budget": 8, "pairs": ["ratio"]}},
    "stacking": {"members": ["naive_bayes", "lda", "knn", "logistic"]},
}
ONE_PER_ESTIMATOR = {entry["estimator"]: name for name, entry in reversed(catalogue().items())}
FOREIGN = ["sklearn.ensemble.HistGradientBoostingClassifier", "xgboost.XGBClassifier"]


@pytest.mark.parametrize("name", [*ONE_PER_ESTIMATOR.values(), *FOREIGN])
def test_every_model_survives_saving(tmp_path, name):
    settings = {name: {"explain": False} | QUICKER.get(name, {})}
    one_cell = {"modalities": ["combined"], "splits": {"repeats": 1}}
    results = run(tmp_path, models=[name], model_settings=settings, final=False, **one_cell)
    model = final_model(results, model=name)
    model.save(tmp_path / "model.mmray")
    loaded = FinalModel.load(tmp_path / "model.mmray", SKLEARN_TREES)
    pd.testing.assert_frame_equal(loaded.predict(NEW[:9]), model.predict(NEW[:9]), check_exact=True)
