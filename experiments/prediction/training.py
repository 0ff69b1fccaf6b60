"""The saved model of a study that runs only what that model needs."""

from tempfile import TemporaryDirectory

from mmray.final.model import FinalModel
from mmray.final.predict import final_model
from mmray.final.saving import save_final
from tests.in_process import run_in_process

_BESIDE_A_PANEL = {"classes": "plsda", "continuous": "pls", "survival": "ridge_cox"}
_NO_EXTRAS = {"permutations": 0, "panels": False, "learning_curve": False, "analyses": []}


def trained(cohort: dict, kind: str, final: dict, **settings: object) -> FinalModel:
    """Return the panel that `final` asks for, or else the ensemble."""
    model = _BESIDE_A_PANEL[kind] if "panel" in final else "ensemble"
    final = final if "panel" in final else final | {"model": "ensemble"}
    study = {"cohorts": {"cohort": cohort}, "models": [model], "final": final}
    study |= {"model_settings": {model: {"explain": False}}} | _NO_EXTRAS | settings
    with TemporaryDirectory() as folder:
        save_final(results := run_in_process(study, folder))
        return final_model(results)
