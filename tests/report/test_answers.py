import re
from dataclasses import replace

import numpy as np
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.imports import resolve
from mmray.report.answers import answers
from mmray.report.methods import methods, references
from mmray.report.methods.preprocessing import ON_LOGARITHMS, STEP_WORDS
from mmray.report.task import tasks
from mmray.report.wording import decimal, joined
from mmray.study.steps import STEPS
from tests.in_process import run_in_process

_WITHOUT_EFFECTS = ["summary", "features", "best_model"]


def run(table, clinical=CLINICAL, **study):
    blocks = {"clinical": {"columns": list(clinical)}, "metabolomics": {}}
    cohorts = {"c": {"table": table, "id": "id", "label": "label", "blocks": blocks}}
    small = {"protocol": "multimodal", "models": ["lda"], "permutations": 19, "shuffles": 0}
    return run_in_process(small | {"cohorts": cohorts, "splits": {"repeats": 3}} | study)


def said(results):
    (found,) = answers(results).values()
    first = zip(["apart", "adds", "model", "features"], found, strict=False)
    return dict(first) | {"distrust": found[-1]}


@pytest.fixture(scope="module")
def planted():
    return run(simulate(160, 20, informative=2, metabolite_effect=1.8, clinical_effect=0))


def test_planted_signals_are_named_with_their_numbers(planted):
    found, best = said(planted), planted.best_model.iloc[0]
    assert found["apart"].verdict == found["adds"].verdict == "Yes."
    assert f"test AUC of {best['observed']:.2f}" in found["apart"].detail
    assert f"expect {best['corrected']:.2f} (95% CI {best['ci_low']:.2f}" in found["apart"].detail
    assert best["modality"] in found["model"].verdict
    assert "clinical" not in found["model"].detail
    assert found["features"].verdict == "2 of 20."
    assert all(f"metabolite_00{n} (higher)" in found["features"].detail for n in (1, 2))
    assert "after adjusting for age, sex and bmi" in found["features"].detail
    assert "2 survive it. The models rely on them all." in found["features"].detail


def test_noise_reads_as_nothing_found():
    found = said(run(simulate(80, 20, metabolite_effect=0, clinical_effect=0)))
    verdicts = [answer.verdict for answer in found.values()]
    assert verdicts == ["Nothing found.", "Not shown.", "None.", "None.", "No warning."]


@pytest.mark.parametrize(
    ("low", "p", "verdict"),
    [
        (0.7, 0.05, "Yes."),
        (0.7, np.nan, "Yes."),
        (0.52, 0.05, "Yes, though weakly."),
        (0.7, 0.2, "Perhaps: the evidence is weak."),
        (0.45, 0.05, "Perhaps: the evidence is weak."),
        (0.45, 0.2, "Nothing found."),
        (np.nan, np.nan, "Nothing found."),
    ],
)
def test_yes_takes_both_the_interval_and_the_permutations(planted, low, p, verdict):
    changed = {
        "best_model": planted.best_model.assign(ci_low=low),
        "permutation": planted.permutation.assign(p_value=p, q_value=p),
    }
    assert said(replace(planted, tables=planted.tables | changed))["apart"].verdict == verdict


def test_a_leak_spoils_the_yes_and_untested_features_are_not_findings():
    table = simulate(80, 5)
    table["dose"] = (table["label"] == "case") * 10 + table["bmi"] / 10
    found = said(run(table, [*CLINICAL, "dose"], permutations=0, analyses=_WITHOUT_EFFECTS))
    assert found["apart"].verdict == "Yes, but a column may give the label away."
    assert "'dose'" in found["distrust"].points[0]
    assert found["features"].verdict == "Not tested."


def test_the_methods_follow_the_settings(planted):
    settings = {
        "splits": {"method": "kfold", "folds": 4, "repeats": 2, "seed": 7},
        "preprocess": {"metabolomics": [{"drop_missing": {"share": 0.2}}, "median", "pareto"]},
        "model_settings": {"lda": {"smote": True, "params": {"shrinkage": 0.25}}},
        "seeds": [3, 4],
        "permutations": 0,
    }
    results = run(simulate(60, 5), **settings)
    text, usual = (" ".join(methods(tasks(one)[0])) for one in (results, planted))
    for words in (
        "60 samples (control, 30; case, 30)",
        "stratified 4-fold cross-validation, repeated 2 times",
        "20% or more missing, median imputation and Pareto scaling",
        "shrinkage = 0.25; SMOTE",
        "seeds 3 and 4, and the splits were drawn with seed 7",
    ):
        assert words in text
        assert words not in usual
    assert f"NumPy {np.__version__}" in text
    assert "permuted outcomes" not in text
    assert "permuted outcomes (19 for" in usual


def test_the_methods_name_an_ensembles_members_once(reported):
    text = " ".join(methods(tasks(reported("dweml"))[0]))
    assert "the same members; each with SMOTE and no tuning" in text
    assert "each with SMOTE and a genetic search over 8 feature subsets" in text
    assert "clinical features underwent" not in text


def test_every_step_has_words_also_for_what_it_does_to_logarithms():
    assert set(STEP_WORDS) == set(STEPS)
    skipped = {name for name, (path, _) in STEPS.items() if _skips_logarithms(resolve(path))}
    assert skipped == {name for name, words in ON_LOGARITHMS.items() if not words}


def _skips_logarithms(step):
    return step.for_logged.__annotations__["return"] is None


def test_the_methods_say_what_ran_on_paired_logarithms():
    table = simulate(40, 6, missing=0).sort_values("label").assign(pair=[*range(20)] * 2)
    table = table.assign(**np.log(table.filter(like="metabolite")))
    blocks = {"metabolomics": {"columns": list(table.filter(like="metabolite")), "logged": True}}
    cohort = {"table": table, "id": "id", "label": "label", "group": "pair", "blocks": blocks}
    study = {"protocol": "chemometrics", "models": ["random_forest"], "permutations": 0}
    study |= {"splits": {"method": "holdout", "repeats": 1}, "analyses": ["statistics"]}
    paragraphs = methods(tasks(run_in_process(study | {"cohorts": {"c": cohort}}))[0])
    text = " ".join(paragraphs)
    for words in ("Wilcoxon's signed-rank", "design was paired", "min_samples_leaf = 1"):
        assert words in text
    for words in ("Mann-Whitney", "log10", "total-sum", "fifth"):
        assert words not in text
    cited = set(re.findall(r"[a-z.] ((?:19|20)\d\d)[);]", text))
    assert cited == {re.search(r"\((\d+)\)", line)[1] for line in references(paragraphs)}


def test_wording():
    assert [joined("abcde"[:n], 4) for n in (0, 1, 3, 5)] == [
        "",
        "a",
        "a, b and c",
        "a, b, c and 2 more",
    ]
    assert [decimal(value) for value in (0.998, 0.876, -0.004)] == ["0.998", "0.88", "−0.004"]
