"""The tutorial's simulated files: a laboratory's export and a hospital's table, for two cohorts."""

from pathlib import Path

import numpy as np
import pandas as pd
from xlsxturbo import df_to_xlsx

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError

# The first five are raised in cases.
_METABOLITES = (
    *("Citrate", "Succinate", "Fumarate", "Malate", "2-Oxoglutarate", "Alanine", "Glycine"),
    *("Serine", "Threonine", "Valine", "Leucine", "Isoleucine", "Proline", "Methionine"),
    *("Phenylalanine", "Tyrosine", "Tryptophan", "Kynurenine", "Lysine", "Histidine", "Arginine"),
    *("Ornithine", "Citrulline", "Taurine", "Choline", "Betaine", "Carnitine", "Hypoxanthine"),
    *("Xanthine", "Uridine"),
)
_FIRST_COHORT, _SECOND_COHORT, _POOLED = 140, 80, 8
_SECOND_LEVEL = 1.5
FILES = ("lab.csv", "patients.xlsx", "external_lab.csv", "external_patients.xlsx")


def write_practice_files(folder: Path) -> None:
    """Write `FILES`. The second cohort's areas are all higher, as on another instrument."""
    for path in (folder / name for name in FILES if (folder / name).exists()):
        raise InputError(f"{path} exists already. Go to an empty folder.")
    table = simulate(_FIRST_COHORT + _SECOND_COHORT, len(_METABOLITES), missing=0)
    table["label"] = table["label"].map({"case": "Disease", "control": "Healthy"})
    headers = ["Sample", "Diagnosis", "Age", "Sex", "BMI", "CRP", "Smoker"]
    patients = table[["id", "label", *CLINICAL]].set_axis(headers, axis=1)
    areas = 100 * table.set_index("id").filter(like="metabolite_").set_axis(_METABOLITES, axis=1)
    lab, hospital, external_lab, external_hospital = (folder / name for name in FILES)
    _skyline_report(areas[:_FIRST_COHORT]).to_csv(lab)
    _skyline_report(areas[_FIRST_COHORT:] * _SECOND_LEVEL).to_csv(external_lab)
    df_to_xlsx(patients[:_FIRST_COHORT], hospital)
    df_to_xlsx(patients[_FIRST_COHORT:], external_hospital)


def _skyline_report(areas: pd.DataFrame) -> pd.DataFrame:
    """Return a row per metabolite and a column per injection, with pooled QCs and lost peaks."""
    rng = np.random.default_rng(len(areas))
    pooled = areas.mean().to_numpy() * rng.lognormal(0, 0.08, (_POOLED, areas.shape[1]))
    names = [f"QC_{number + 1:02}" for number in range(_POOLED)]
    areas = areas.mask(areas.rank() <= 2)
    report = pd.concat([areas, pd.DataFrame(pooled, names, areas.columns)]).round().astype("Int64")
    return report.T.add_suffix(" Total Area").rename_axis("Molecule").astype(object).fillna("#N/A")
