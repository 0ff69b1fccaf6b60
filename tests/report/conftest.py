"""One small simulated run of each protocol, under names that must stay text."""

import shutil
import warnings
from functools import cache

import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.report import write_report
from mmray.results import Results
from mmray.store.provenance import cohort_values, provenance
from tests.in_process import run_in_process
from tests.report.names import CLASSES, FEATURES
from tests.sweep.test_sweep import swept

_MEMBERS = {"members": ["lda", "naive_bayes"], "out_of_fold": 2, "permutations": 0}
_NETWORK = {"params": {"epochs": 2}}
_GENETIC = {"member_settings": {"genetic": {"budget": 8, "population": 4}}}
_STUDIES = {
    "standard": {"permutations": 0, "modalities": ["combined"], "subgroup": "sex"},
    "multimodal": {
        "models": ["plsda", "cnn1d", "cnn2d"],
        "model_settings": {"plsda": {"permutations": 19}, "cnn1d": _NETWORK, "cnn2d": _NETWORK},
        "shuffles": 1,
        "prevalence": 0.1,
    },
    "dweml": {
        "models": ["dweml", "dweml_plain"],
        "modalities": ["metabolomics"],
        "model_settings": {"dweml": _MEMBERS | _GENETIC, "dweml_plain": _MEMBERS},
    },
    "stacking": {
        "models": ["stacking"],
        "modalities": ["metabolomics"],
        "model_settings": {"stacking": _MEMBERS | {"params": {"meta": "logistic"}}},
        "splits": {"folds": 2},
    },
    "rules": {"permutations": 0, "modalities": ["metabolomics"]},
    "chemometrics": {"permutations": 0, "splits": {"repeats": 0}, "covariates": ["age"]},
    "sweep": {"protocol": "multimodal", "sweep": {"model": "logistic", "space": {"C": [0.1, 1]}}},
}
# The other pages are those of a run without these tables, and so are quicker to draw.
_WITH_EFFECTS, _OF_EFFECTS = ("standard", "chemometrics"), ("effects", "covariates", "pls_")


def sweep_in_process(study, directory):
    tables, _, job = swept(study)
    return Results(
        directory, tables, **provenance(job), values=lambda c: cohort_values(job.cohorts[c])
    )


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A protocol's name, to its results with the report written."""

    @cache
    def run(name):
        classes = 4 if name == "chemometrics" else 2
        table = simulate(80, 8, classes=classes, metabolite_effect=2)
        table = table.rename(columns=dict(zip(table.columns[7:], FEATURES, strict=False)))
        table["label"] = table["label"].map(
            dict(zip(table["label"].unique(), CLASSES, strict=False))
        )
        blocks = {"clinical": {"kind": "clinical", "columns": list(CLINICAL)}, "metabolomics": {}}
        cohort = {"table": table, "id": "id", "label": "label", "blocks": blocks}
        study = {"protocol": name, "cohorts": {"<b>": cohort}, "splits": {"repeats": 2}}
        runner = sweep_in_process if name == "sweep" else run_in_process
        results = runner(study | _STUDIES[name], tmp_path_factory.mktemp(name))
        if name not in _WITH_EFFECTS:
            kept = (key for key in results.tables if not key.startswith(_OF_EFFECTS))
            results.tables = {key: results.tables[key] for key in kept}
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*could not be drawn")
            write_report(results)
        return results

    return run


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on the PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=[f"--disable-{q}" for q in quiet]
        )
