"""Studies at the edges still get their whole page, with words that fit the design."""

import numpy as np
import pytest

from mmray.cohorts.simulate import simulate
from mmray.report.page import page
from tests.in_process import run_in_process

TABLE = simulate(60, 6).assign(site=np.resize(["A", "B", "C"], 60), flat=1.0)
ONE = {"metabolomics": {"columns": ["metabolite_001"]}}
THREE = ONE | {"nmr": {"columns": ["metabolite_002", "flat"]}, "clinical": {"columns": ["age"]}}
CASES = {
    "leaving out each of 3 batches": ({"splits": {"method": "by_batch"}}, ONE),
    "testing on C": ({"splits": {"method": "by_batch", "test_batches": ["C"]}}, ONE),
    "test subjects of one split": ({"splits": {"repeats": 1}}, {"clinical": {"columns": ["sex"]}}),
    "Does nmr add": ({"seeds": [0, 1], "adjust": {"covariates": ["bmi"]}}, THREE),
    "No model was scored": ({"models": ["broken"]}, ONE),
    "cells of broken failed": ({"models": ["broken", "plsda"]}, THREE),
}


@pytest.mark.filterwarnings("error:.*could not be drawn")
@pytest.mark.parametrize("words", CASES)
def test_the_page_is_whole(words, monkeypatch):
    def fail(*_):
        raise ArithmeticError

    settings, blocks = CASES[words]
    monkeypatch.setattr("mmray.models.members.simple.NaiveBayes.learn", fail)
    monkeypatch.setattr("mmray.design.job.check_recipe", lambda *_: None)
    cohort = {"table": TABLE, "id": "id", "label": "label", "batch": "site", "blocks": blocks}
    study = {"protocol": "multimodal", "models": ["plsda"], "permutations": 0, "shuffles": 0}
    study |= {"cohorts": {"c": cohort}, "splits": {"repeats": 2}}
    if "broken" in settings.get("models", []):
        study["model_settings"] = {"broken": {"like": "naive_bayes"}}
    text = page(run_in_process(study | settings)).partition('id="style"')[0]
    assert words in text
    assert " nan" not in text
