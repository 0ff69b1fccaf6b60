"""Bringing what earlier releases stored up to date."""

from typing import Any

_MOVED_SINCE_FORMAT_1 = {
    "mmray.dataset.Columns": "mmray.common.arrays.Columns",
    "mmray.ensembles.": "mmray.fitting.ensembles.",
    "mmray.final.refit.": "mmray.fitting.ensembles.pipeline.",
    "mmray.search.": "mmray.fitting.search.",
    "mmray.training.": "mmray.fitting.",
}


def current_path(path: str) -> str:
    """Return today's import path of a class that a format 1 file names."""
    for old, new in _MOVED_SINCE_FORMAT_1.items():
        if path.startswith(old):
            return new + path.removeprefix(old)
    return path


def update_study(study: dict[str, Any], versions: dict[str, str]) -> None:
    """Rewrite a stored study in today's names. In a run that recorded no version of XGBoost,
    `xgboost` meant mmray's own kernel."""
    recipes = study.get("recipes", {}).values()
    for recipe in recipes:
        recipe["estimator"] = current_path(recipe["estimator"])
    if "xgboost" in versions:
        return
    places = [(study.get("panels"), "by")]
    places += [(recipe["select"], "by") for recipe in recipes]
    places += [(recipe["params"], "meta") for recipe in recipes]
    for settings, key in places:
        if settings and settings.get(key) == "xgboost":
            settings[key] = "newton_boosting"
