"""The software and the seeds, in words."""

from collections.abc import Iterator

from mmray.report.task import TaskView
from mmray.report.wording import joined

_LIBRARIES = {"python": "Python", "ray": "Ray", "numpy": "NumPy", "scipy": "SciPy"}
_LIBRARIES |= {"numba": "Numba", "scikit-learn": "scikit-learn", "tensorflow": "TensorFlow"}
_LIBRARIES |= {"xgboost": "XGBoost"}


def software_text(task: TaskView) -> Iterator[str]:
    versions, study = task.results.versions, task.study
    unused = set() if "epochs" in task else {"tensorflow"}
    if "xgboost" not in repr([study["recipes"], study["sweep"]]).lower():
        unused.add("xgboost")
    used = [name for name in _LIBRARIES if name in versions and name not in unused]
    yield (
        f"The analysis used mmray {versions['mmray']} ({study['protocol']} protocol) with "
        f"{joined(f'{_LIBRARIES[name]} {versions[name]}' for name in used)}."
    )
    seeds = f"{'seeds' if len(study['seeds']) > 1 else 'seed'} {joined(study['seeds'], 100)}"
    drawn = task.design in ("holdout", "kfold")
    splits = f", and the splits were drawn with seed {study['splits']['seed']}" if drawn else ""
    yield f"Models were fitted with {seeds}{splits}."
