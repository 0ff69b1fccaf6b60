"""Public files, against what pandas reads from them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.load import load_cohort
from mmray.common.errors import InputError
from mmray.study.cohort import CohortSpec
from mmray.study.text import read_yaml
from tests.cohorts.test_inspection import inspected

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
STUDIES = ["sepsis.yaml", "public_cohorts.yaml", "public_formats.yaml"]
SECTIONS = {k: v for study in STUDIES for k, v in read_yaml(EXPERIMENTS / study)["cohorts"].items()}
SECTIONS |= {
    name: {"table": f"../../shared/formats/{path}"}
    for name, path in {
        "mztab": "mztabm/MTBLS263.mztab",
        "mztab_gc": "mztabm/gcms_tms_height_mzTab.mztab",
        "msdial": "vendor/msdial.txt",
    }.items()
}
SIX_METABOLITES = """biocrates_lod_row gbk label_guess long_table metabolon_sheets minus_nine
msdial_extra mwtab_results_file mzmine olink_wide progenesis sheet_names"""


def rows(id, first, last=None, sep=","):
    return lambda path: pd.read_csv(path, sep=sep, index_col=id).loc[:, first:last]


def maf(path):
    table = pd.read_csv(path, sep="\t").dropna(how="all")
    return table.loc[:, "smallmolecule_abundance_std_error_sub":].T[1:]


def cimcb(path):
    return pd.read_excel(path, index_col="SampleID", engine="calamine").loc[:, "M1":]


def mwtab(path):
    text = path.read_text().split("_DATA_START\n")[1].rsplit("_DATA_END")[0].rsplit("\n", 1)[0]
    return pd.read_csv(io.StringIO(text), sep="\t", index_col=0).drop("Factors", errors="ignore").T


def mztab(path):
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    meta = {line[1]: line[2] for line in lines if line[0] == "MTD"}
    text = "\n".join("\t".join(line) for line in lines if line[0] in ("SMH", "SML"))
    table = pd.read_csv(io.StringIO(text), sep="\t").filter(like="abundance_assay")
    return table.rename(columns=lambda name: meta[name.removeprefix("abundance_")]).T


def biocrates(path):
    table = pd.read_excel(path, header=1, index_col=3, engine="calamine")
    return table[table["Sample type"] == "Sample"].loc[:, "C0":]


def metabolon(path):
    return pd.read_excel(path, "OrigScale", engine="calamine").iloc[9:, 14:].T


# The samples, the features of the last block that the study lists, and the plain reading.
EXPECTED = {
    "sepsis": (228, 24, rows("studyid", "t0lcarnitine")),
    "lupus": (155, 7, rows("Index", "KynA_Tryp")),
    "bennet_raw": (210, 141, rows(0, "Creatinine", "C18.1OH")),
    "bennet_fixed": (210, 124, rows(0, "Gly")),
    "bennet_residual": (210, 48, rows(0, "X14.1SMOH")),
    "ovarian_batch_1": (153, 2789, maf),
    "ovarian_batch_2": (66, 1466, maf),
    "kidney": (287, 276, rows(0, None, sep="\t")),
    "ibd": (90, 4626, rows(0, None, sep="\t")),
    "fat_tissue": (94, 24, rows("Samples", "Cer (d34:1)")),
    "sacurine": (183, 109, lambda path: pd.read_csv(path, sep="\t", index_col=0).T),
    "cachexia": (77, 63, rows(0, "1,6-Anhydro-beta-D-glucose")),
    "MTBLS90": (968, 189, cimcb),
    "MTBLS92": (253, 138, cimcb),
    "MTBLS161": (59, 29, cimcb),
    "ST001047": (123, 149, cimcb),
    "metaboanalyst_columns": (86, 152, lambda path: pd.read_csv(path, index_col=0)[1:].T),
    "metaboanalyst_qc": (60, 91, rows(0, "IS_D3-Alanine")),
    "metaboanalyst_rows": (116, 9, rows(0, "IS_anthranilic acid C13")),
    "isatab": (132, 218, lambda path: maf(next(path.parent.glob("m_*")))),
    "mwtab_ms": (12, 142, mwtab),
    "mwtab_nmr": (36, 216, mwtab),
    "biocrates": (80, 324, biocrates),
    "metabolon": (67, 20, metabolon),
    "mztab": (6, 17, mztab),
    "mztab_gc": (6, 486, mztab),
    "msdial": (6, 31, lambda path: pd.read_csv(path, sep="\t", header=4).iloc[:, 35:41].T),
}


@pytest.fixture
def folder(shared, tmp_path):
    """A folder from which the studies' relative paths reach the public files."""
    (tmp_path / "shared").symlink_to(shared)
    (tmp_path / "project" / "experiments").mkdir(parents=True)
    return tmp_path / "project" / "experiments"


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_counts_and_every_value(folder, name):
    samples, count, read = EXPECTED[name]
    spec = CohortSpec(**SECTIONS[name])
    block = list(spec.blocks)[-1]
    features = load_cohort(name, spec, folder).blocks[block].features
    assert features.shape == (samples, count)
    plain = read(folder / (spec.blocks[block].table or spec.table)[0].path).rename(index=str)
    plain = plain.loc[features.index].to_numpy(object, copy=True)
    plain[
        pd.Series(plain.ravel()).isin(["< LOD", "< 0", "No Peak"]).to_numpy().reshape(plain.shape)
    ] = 0
    expected = pd.to_numeric(plain.ravel(), errors="coerce").reshape(plain.shape)
    np.testing.assert_allclose(features, expected, rtol=1e-12)


def test_stacked_batches(folder):
    cohort = load_cohort("ovarian", CohortSpec(**SECTIONS["ovarian_stacked"]), folder)
    assert cohort.samples["batch"].value_counts().to_dict() == {"first": 153, "second": 66}
    assert cohort.set_aside["reason"].value_counts().to_dict() == {"pooled QC": 42}


@pytest.mark.parametrize("ending", ["txt", "json"])
def test_a_study_with_one_factor_level_is_refused(shared, ending):
    with pytest.raises(InputError, match="Every sample has the label 'Serum'"):
        load_cohort("one", CohortSpec(table=f"formats/mwtab/ST000122_AN000204.{ending}"), shared)


@pytest.mark.parametrize(
    ("case", "files", "shapes"),
    [
        *[(name, "*", [(24, 6)]) for name in SIX_METABOLITES.split()],
        ("compound_discoverer", "*", [(24, 40)]),
        ("two_omics", "*", [(24, 6), (24, 6)]),
        ("nightingale", "[cn]*", [(24, 6)]),
        ("nightingale", "[co]*", [(24, 6)]),
        ("mwtab_analyses", "two.txt", [(12, 152)]),
    ],
)
def test_a_laboratorys_files_give_a_study_of_their_metabolites(
    shared, tmp_path, case, files, shapes
):
    paths = (shared / "cases" / "files" / case).glob(files)
    _, cohort = inspected(tmp_path, {p.name: p.read_bytes() for p in paths if p.suffix != ".yaml"})
    measured = [block for block in cohort.blocks.values() if block.kind == "metabolomics"]
    assert [block.features.shape for block in measured] == shapes
    assert cohort.samples["label"].value_counts().tolist() == [shapes[0][0] / 2] * 2
