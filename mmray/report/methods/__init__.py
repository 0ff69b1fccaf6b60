"""A methods section, written from the settings that the run used and the tables that it made."""

from mmray.report.methods.data import data_text, design_text
from mmray.report.methods.effects import effects_text, pls_text
from mmray.report.methods.meaning import replication_text, sets_text
from mmray.report.methods.models import models_text, sweep_text
from mmray.report.methods.preprocessing import preprocessing_text
from mmray.report.methods.references import references
from mmray.report.methods.saved import saved_text
from mmray.report.methods.software import software_text
from mmray.report.methods.statistics import statistics_text
from mmray.report.task import TaskView

__all__ = ["methods", "references"]


def methods(task: TaskView) -> list[str]:
    """Return the paragraphs. `references` lists the works that they cite."""
    models = sweep_text if "sweep_winner" in task else models_text
    parts = [data_text, effects_text, sets_text, pls_text, design_text, preprocessing_text, models]
    parts += [statistics_text, saved_text, replication_text, software_text]
    paragraphs = (" ".join(part(task)) for part in parts)
    return [paragraph for paragraph in paragraphs if paragraph]
