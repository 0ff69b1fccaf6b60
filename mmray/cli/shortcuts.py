"""The studies that the command line makes without a study file."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.load import load_cohort
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.study.cohort import CohortSpec, OutcomeSpec
from mmray.study.extras import Final
from mmray.study.loading import StudySource
from mmray.study.validation import validated


def study_of(sources: Sequence[Path], **options: str | None) -> tuple[StudySource, list[str]]:
    """Return a study file as it is, or the study that `inspect` drafts for some tables.

    The remarks that come with it say what was left out.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if len(sources) == 1 and sources[0].suffix.lower() in (".yaml", ".yml"):
        if given:
            option = next(iter(given)).replace("_", "-")
            raise InputError(f"--{option} goes with a table. Set it in {sources[0].name}.")
        return sources[0], []
    draft = Draft(sources, cohort_keys(given), _names(given.get("clinical", "")))
    if draft.unused:
        raise InputError(" ".join([*draft.unused, "See what `mmray inspect` makes of the files."]))
    cohort, name = draft.section, draft.stem
    if "case" in given:
        cohort["tasks"] = _against_the_rest(given["case"], name, cohort)
    study = {"protocol": given.get("protocol"), "final": _final(given)}
    return study | {"cohorts": {name: cohort}}, draft.remarks


def cohort_keys(given: dict[str, str]) -> dict[str, Any]:
    """Return the keys of a study's cohort that the options name."""
    keys = {key: given[key] for key in ("label", "id", "group", "batch") if key in given}
    return keys | {"ignore": _names(given.get("ignore", "")), "outcome": _outcome(given)}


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
    """Return the names in a list parted by commas. One that holds a comma is in quotes."""
    return [
        name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()
    ]
