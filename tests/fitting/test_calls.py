"""A model's calls agree with its AUC, with unequal classes and shrunken probabilities too."""

import mmray
from tests.in_process import run_in_process

MODELS = {
    "logistic": {"params": {"C": 1e-4}},
    "random_forest": {"params": {"n_estimators": 100, "max_features": 1}},
    "knn": {"params": {"n_neighbors": 31}},
    "sklearn.linear_model.LogisticRegression": {"params": {"C": 1e-4, "class_weight": "balanced"}},
}


def test_a_model_that_ranks_well_finds_both_classes():
    table = mmray.simulate(240, 30, informative=3, metabolite_effect=3, seed=5)
    table = table.drop(table.index[table["label"] == "control"][30:])
    cohort = {"table": table, "id": "id", "label": "label"}
    study = {"protocol": "rules", "cohorts": {"c": cohort}, "analyses": [], "permutations": 0}
    study |= {"models": list(MODELS), "model_settings": MODELS, "splits": {"repeats": 3}}
    study["preprocess"] = {"metabolomics": ["fifth_minimum", "log10", "autoscale"]}
    scores = run_in_process(study).scores.groupby("model")[["auc", "sensitivity", "specificity"]]
    assert (scores.mean() > [0.9, 0.7, 0.7]).all(axis=None)
