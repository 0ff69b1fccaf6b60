"""Which model is refitted on all rows, and the file that it is saved in."""

import hashlib
import re

import pandas as pd

from mmray.analysis.choice import recommended
from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.study.extras import Final, Panels


@analysis(gives=["final_model"], needs=["scores", "best_model"])
def tables(run: TaskRun, scores: pd.DataFrame, best_model: pd.DataFrame) -> dict[str, pd.DataFrame]:
    wanted = run.settings.final or Final()
    if run.task.no_claim:
        return {}
    try:
        modality, model = recommended(scores, run.outcome, wanted, best_model)
    except InputError as error:
        finding = Finding(
            "no_final_model", run.task.name, f"No model was saved. {error}", "warning"
        )
        return {"findings": pd.DataFrame([finding])}
    series = run.by_model()[modality, model][0].series
    width, panel = len(run.task.modalities[modality]), None
    if wanted.panel:
        panel = run.settings.panels or Panels()
        model, width = panel.model, min(wanted.panel, width)
    # The digest keeps the file of an earlier run, on other data or settings, from being used.
    digest = hashlib.sha256(repr([series.key, wanted.panel, panel]).encode()).hexdigest()[:8]
    name = re.sub(r"[^A-Za-z0-9]+", "_", f"{run.task.cohort:.40} {run.task.name:.40} {model:.40}")
    row = {
        "modality": modality,
        "model": model,
        "samples": len(run.task.y),
        "features": width,
        "file": f"final/{name}_{digest}.mmray",
    }
    return {"final_model": pd.DataFrame([row])}
