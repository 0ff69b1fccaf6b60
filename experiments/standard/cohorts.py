"""The public two-class tasks on which `standard` was designed, and those held out from that."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mmray.cohorts.samples.rows import read_tables
from mmray.common.arrays import Array
from mmray.design.job import Job, prepare
from mmray.study.loading import load_study
from mmray.study.text import read_yaml

FOLDER = Path(__file__).parents[1]
SECTIONS = {
    name: section
    for file in ("public_cohorts.yaml", "public_formats.yaml", "sepsis.yaml")
    for name, section in read_yaml(FOLDER / file)["cohorts"].items()
}
CANCERS = ["early-stage ovarian cancer", "late-stage ovarian cancer"]
# Each task's cohort, cases and controls.
DESIGN = {
    "MTBLS90": ("MTBLS90", ["1"], ["0"]),
    "MTBLS92": ("MTBLS92", ["1"], ["0"]),
    "MTBLS161": ("MTBLS161", ["1"], ["0"]),
    "ST001047": ("ST001047", ["GC"], ["HE"]),
    "bennet": ("bennet_fixed", ["COVID19"], ["RSV", "Influenza"]),
    "cachexia": ("cachexia", ["cachexic"], ["control"]),
    "sacurine": ("sacurine", ["M"], ["F"]),
}
HELD_OUT = {
    "ibd": ("ibd", ["CD", "UC"], ["Normal"]),
    "ovarian": ("ovarian_batch_1", CANCERS, ["benign ovarian tumor"]),
    "sepsis": ("sepsis", ["died"], ["survived"]),
    "lung_data1": ("metaboanalyst_columns", ["Adenocarcinoma"], ["Control"]),
}
LOGGED = ("MTBLS90", "sacurine")


def job_of(section: dict, **settings: object) -> Job:
    """The standard protocol on one cohort, under the real labels and without its extras."""
    off = {"permutations": 0, "panels": False, "learning_curve": False, "final": False}
    study = load_study({"cohorts": {"cohort": section}, "models": ["ensemble"], **off, **settings})
    return prepare(replace(study, folder=FOLDER))


def metabolite_job(name: str) -> Job:
    """The job's last series is the ensemble on all the metabolites."""
    key, case, control = (DESIGN | HELD_OUT)[name]
    section = SECTIONS[key] | {"tasks": {name: {"case": case, "control": control}}}
    blocks = {b: spec for b, spec in section.get("blocks", {}).items() if b != "clinical"}
    return job_of(section | {"blocks": blocks} if blocks else section)


def file_order(job: Job, ids: Array) -> Array:
    """The positions of `ids`, which are sorted, in the order of the file's rows."""
    spec = job.study.cohorts["cohort"]
    table = read_tables(spec.table, FOLDER, {})
    listed = table.text(table.find(spec.id or table.id) or 0)
    return ids.searchsorted(listed[np.isin(listed, ids)].astype(str))
