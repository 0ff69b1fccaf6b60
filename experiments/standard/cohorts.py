"""The public two-class tasks on which `standard` was designed, and those kept aside."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.benchmarks.harness import SHARED
from mmray.cohorts.samples.rows import read_tables
from mmray.common.arrays import Array
from mmray.design.job import Job, prepare
from mmray.study.loading import load_study
from mmray.study.text import read_yaml

FOLDER = Path(__file__).parents[1]
SECTIONS = {
    name: json.loads(json.dumps(section).replace("../../shared", SHARED.resolve().as_posix()))
    for file in ("public_cohorts.yaml", "public_formats.yaml", "sepsis.yaml")
    for name, section in read_yaml(FOLDER / file)["cohorts"].items()
}
CANCERS = ["early-stage ovarian cancer", "late-stage ovarian cancer"]
# The cohort, cases and controls of the tasks that are read from the files as published.
TASKS = {
    "MTBLS90": ("MTBLS90", ["1"], ["0"]),
    "MTBLS92": ("MTBLS92", ["1"], ["0"]),
    "MTBLS161": ("MTBLS161", ["1"], ["0"]),
    "ST001047": ("ST001047", ["GC"], ["HE"]),
    "bennet": ("bennet_fixed", ["COVID19"], ["RSV", "Influenza"]),
    "cachexia": ("cachexia", ["cachexic"], ["control"]),
    "sacurine": ("sacurine", ["M"], ["F"]),
    "ibd": ("ibd", ["CD", "UC"], ["Normal"]),
    "ovarian": ("ovarian_batch_1", CANCERS, ["benign ovarian tumor"]),
    "sepsis": ("sepsis", ["died"], ["survived"]),
    "lung_data1": ("metaboanalyst_columns", ["Adenocarcinoma"], ["Control"]),
    "metaboanalyst_qc": ("metaboanalyst_qc", ["DM"], ["NORMAL"]),
}
# Any other name is a cohort of the study files, or a file under `tidy/`.
SETS = {
    "published": list(TASKS)[:11],
    "tidy": [
        *("qmdiab_plasma", "qmdiab_saliva", "crc_st000284", "breast_er_budczies", "glioma_grade"),
        *("mecfs_che", "diaplasma", "crc_sinha", "crc_kim", "gastric_chen_external"),
    ],
    "aside": [
        *("covid_mtbls1866", "covid_mtbls3852", "covid_mtbls6739", "kidney", "lupus", "isatab"),
        *("metaboanalyst_qc", "metaboanalyst_rows", "freelive_rye", "breast_nki70"),
        *("gastric_chen_os", "qmdiab_bmi", "sacurine_age", "sacurine_bmi", "sepsis_sofa"),
    ],
}


def job_of(section: dict, **settings: object) -> Job:
    """The standard protocol on one cohort, under the real labels and without its extras."""
    off = {"permutations": 0, "panels": False, "learning_curve": False, "final": False}
    study = load_study({"cohorts": {"cohort": section}, "models": ["ensemble"], **off, **settings})
    return prepare(replace(study, folder=FOLDER))


def metabolite_job(name: str) -> Job:
    """Return a job whose last series is the ensemble on all the metabolites. No groups are looked
    for, so that the splits are those of the script."""
    if name in TASKS:
        key, case, control = TASKS[name]
        section = SECTIONS[key] | {"tasks": {name: {"case": case, "control": control}}}
    else:
        section = SECTIONS.get(name) or _tidy_section(name)
    section = {"group": "none"} | section
    blocks = dict(section.get("blocks", {}))
    if name == "lupus":  # Its metabolites are all the columns that are left.
        section = section | {"ignore": blocks["clinical"]["columns"]}
    blocks.pop("clinical", None)
    return job_of(section | {"blocks": blocks} if blocks else section)


def _tidy_section(name: str) -> dict:
    """A continuous outcome is cut at its median, and survival is whether there was an event."""
    table = pd.read_csv(next(SHARED.glob(f"tidy/*/{name}.csv"))).copy()
    if "y" in table:
        table = table.assign(label=np.where(table["y"] > table["y"].median(), "high", "low"))
    elif "event" in table:
        table = table.assign(label=np.where(table["event"], "event", "none"))
    table = table.filter(regex=r"^(?!clin_(?!subject$)|y$|time$|event$)")
    group = {"group": "clin_subject"} if "clin_subject" in table else {}
    return {"table": table, "id": "id", "label": "label", **group}


def file_order(job: Job, ids: Array) -> Array:
    """Return the positions of `ids`, which are sorted, in the order of the file's rows."""
    spec = job.study.cohorts["cohort"]
    table = read_tables(spec.table, FOLDER, {})
    listed = table.text(table.find(spec.id or table.id) or 0)
    return ids.searchsorted(listed[np.isin(listed, ids)].astype(str))
