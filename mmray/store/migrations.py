"""Bringing what earlier releases stored up to date."""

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
