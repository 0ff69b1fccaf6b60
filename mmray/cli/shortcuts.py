"""The studies that the command line makes without a study file."""

import csv
from pathlib import Path
from typing import Any

from mmray.cohorts.load import load_cohort
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.study.cohort import CohortSpec, OutcomeSpec
from mmray.study.extras import Final
from mmray.study.loading import StudySource
from mmray.study.validation import validated


def study_of(source: Path, **options: str | None) -> StudySource:
    """A study file as it is, or the study of one table under the command line's options."""
    given = {name: value for name, value in options.items() if value is not None}
    if source.suffix.lower() in (".yaml", ".yml"):
        if given:
            raise InputError(f"--{next(iter(given))} goes with a table. Set it in {source.name}.")
        return source
    cohort: dict[str, Any] = {"table": source, "ignore": _names(given.get("ignore", ""))}
    cohort |= {key: given[key] for key in ("label", "id", "group") if key in given}
    if clinical := _names(given.get("clinical", "")):
        cohort["blocks"] = {"clinical": {"columns": clinical}, "metabolomics": {}}
    if outcome := _outcome(given):
        cohort["outcome"] = outcome
    if "case" in given:
        cohort["tasks"] = _against_the_rest(given["case"], source.stem, cohort)
    study = {"protocol": given.get("protocol"), "final": _final(given)}
    return study | {"cohorts": {source.stem: cohort}}


def demo_study() -> StudySource:
    table = simulate(samples=120, metabolites=40, seed=1)
    table["label"] = table["label"].map({"case": "disease", "control": "healthy"})
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    cohort = {"table": table, "id": "id", "label": "label", "blocks": blocks}
    return {"cohorts": {"simulated": cohort}}


def _outcome(given: dict[str, str]) -> dict[str, Any]:
    """Return the cohort's `outcome` that the options name; nothing for classes."""
    outcome: dict[str, Any] = {key: given[key] for key in OutcomeSpec.model_fields if key in given}
    whole = set(outcome) == {"value"} or (
        "value" not in outcome and {"time", "event"} <= {*outcome}
    )
    if outcome and (not whole or "label" in given or "case" in given):
        raise InputError(
            "Name one outcome: --label for classes, --value for a number, or both --time and "
            "--event for survival."
        )
    return outcome | ({"event_is": _names(given["event_is"])} if "event_is" in given else {})


def _final(given: dict[str, str]) -> dict[str, Any] | None:
    """Return the study's `final` that the options name, if they do."""
    final = {key: given[key] for key in Final.model_fields if key in given}
    return final | ({"features": _names(given["features"])} if "features" in given else {}) or None


def _against_the_rest(case: str, name: str, cohort: dict[str, Any]) -> dict[str, Any]:
    labels = set(load_cohort(name, validated(CohortSpec, cohort), Path()).samples["label"])
    case = match_name(case, sorted(labels), "class")
    rest = sorted(labels - {case})
    return {f"{case}_vs_{rest[0] if len(rest) == 1 else 'rest'}": {"case": case, "control": rest}}


def _names(text: str) -> list[str]:
    """Separated by commas; a name that holds one goes in double quotes."""
    return [
        name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()
    ]
