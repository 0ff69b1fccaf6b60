"""One simulated data set as each vendor's software writes it, in its several versions."""

import json

import numpy as np
import pandas as pd

from tests.cohorts.examples import tabbed, workbook

IDS = [f"{number:02}-{'ab'[number % 2]}" for number in range(1, 13)]
LABELS = ["ill", "well"] * 6
NAMES = ["serine", "taurine", "urea", "choline", "betaine"]
X = (np.random.default_rng(0).lognormal(0, 0.4, (12, 5)) * [60, 200, 900, 70, 400]).round(2)
MZ, RT = [106.05, 126.02, 61.04, 104.11, 118.09], [1.5, 2.25, 3.5, 4.75, 6.5]
HMDB = [f"HMDB000010{at}" for at in range(5)]
FRAME = pd.DataFrame(X, IDS, NAMES)
CLINIC = {"clinic.tsv": tabbed(["Patient", "Class"], *zip(IDS[::-1], LABELS[::-1], strict=True))}
SAMPLES = list(zip(IDS, LABELS, X.tolist(), strict=True))
FEATURES = list(zip(range(1, 6), NAMES, MZ, RT, HMDB, X.T.tolist(), strict=True))
IN_R = [f"X{id.replace('-', '.')}" for id in IDS]


def each(*forms):
    return [form.format(id, at) for at, id in enumerate(IDS, 1) for form in forms]


def with_heights(values):
    return [entry for value in values for entry in (round(value / 7), value)]


def mwtab(analysis, *lines):
    return tabbed(
        [f"#METABOLOMICS WORKBENCH STUDY_ID:ST1 ANALYSIS_ID:{analysis}"],
        *[["SUBJECT_SAMPLE_FACTORS", "-", id, f"Class:{y}", "At=9:30"] for id, y, _ in SAMPLES],
        *lines,
        ["#END"],
    )


def mwtab_data(features, order=slice(None)):
    return [
        ["MS_METABOLITE_DATA_START"],
        ["Samples", *IDS[order]],
        ["Factors", *[f"Class:{label}" for label in LABELS[order]]],
        *[[name, *values[order]] for _, name, *_, values in features],
        ["MS_METABOLITE_DATA_END"],
        ["METABOLITES_START"],
        ["metabolite_name", "moverz_quant"],
        *[[name, mz] for _, name, mz, *_ in features],
        ["METABOLITES_END"],
    ]


def mwtab_json(features):
    samples = [{"Sample ID": id, "Factors": {"Class": label}} for id, label, _ in SAMPLES]
    data = [{"Metabolite": own[1], **dict(zip(IDS, own[-1], strict=True))} for own in features]
    return json.dumps(
        {
            "METABOLOMICS WORKBENCH": {"STUDY_ID": "ST1"},
            "SUBJECT_SAMPLE_FACTORS": samples,
            "MS_METABOLITE_DATA": {"Units": "uM", "Data": data},
        }
    )


_LONG = [(id, y, own, own[-1][at]) for own in FEATURES for at, (id, y, _) in enumerate(SAMPLES)]
_MARKS = [[id, *[at % 2] * 5] for at, id in enumerate(IDS)]

LABELLED = {
    "long": tabbed(
        ["Sample", "Class", "Metabolite", "m/z", "Concentration"],
        *[[id, y, own[1], own[2], value] for id, y, own, value in _LONG],
    ),
    "long, in German": tabbed(
        ["Probe", "Gruppe", "Stoff", "Messwert"],
        *[[id, y, own[1], value] for id, y, own, value in _LONG],
    ),
    "R's row numbers, samples in columns": tabbed(
        ["", "Sample", *IDS],
        [1, "Class", *LABELS],
        *[[at + 1, name, *values] for at, name, *_, values in FEATURES],
    ),
    "rows about the samples above a peak table": tabbed(
        ["", "", "", "Class", *LABELS],
        ["Feature_ID", "m/z", "RT", "Metabolite", *IDS],
        *[[f"FT{at}", mz, rt, name, *values] for at, name, mz, rt, _, values in FEATURES],
    ),
    "progenesis": tabbed(
        [*[""] * 4, "Normalised abundance", *[""] * 11, "Raw abundance", *[""] * 14],
        [*[""] * 4, *["ill", *[""] * 5, "well", *[""] * 5] * 2, "", "", ""],
        [
            *["Compound", "m/z", "Retention time (min)", "Anova (p)"],
            *(IDS[::2] + IDS[1::2]) * 2,
            *["Accepted Compound ID", "Accepted Description", "Score"],
        ],
        *[
            [f"{rt}_{mz}m/z", mz, rt, 0.5, *own[::2], *own[1::2], *[9.5] * 12, hmdb, name, 40.5]
            for _, name, mz, rt, hmdb, own in FEATURES
        ],
    ),
    "biocrates, without a Sample identification": tabbed(
        [
            "Plate Bar Code",
            "Sample Bar Code",
            "Sample Type",
            "Sample Description",
            "Class",
            "Measurement Time",
            *[own for name in NAMES for own in (name, f"{name} Status")],
        ],
        [*[""] * 5, "Class", *["Amines", ""] * 5],
        *[
            ["7-1", 500 + at, "Sample", id, y, "9:00", *[e for v in own for e in (v, "Valid")]]
            for at, (id, y, own) in enumerate(SAMPLES)
        ],
    ),
    "metabolon, CHEMICAL_NAME": tabbed(
        ["", "", "", "SAMPLE NAME", *IDS],
        ["", "", "", "Class", *LABELS],
        ["CHEMICAL_NAME", "SUB PATHWAY", "MASS", "Group HMDB", *LABELS],
        *[[name, "Amines", mz, hmdb, *values] for _, name, mz, _, hmdb, values in FEATURES],
    ),
    "metabolon, sheets": workbook(
        **{
            "Data Key & Explanation": [["Tab", "Meaning"]] * 4,
            "Chemical Annotation": [
                ["CHEM_ID", "SUB_PATHWAY", "CHEMICAL_NAME", "HMDB"],
                *[[at * 50, "Amines", name, hmdb] for at, name, _, _, hmdb, _ in FEATURES[::-1]],
            ],
            "Sample Meta Data": [
                ["PARENT_SAMPLE_NAME", "CLIENT_IDENTIFIER", "GROUP_NAME"],
                *[[f"LAB-{id[:2]}7", id, y] for id, y, _ in SAMPLES[::-1]],
            ],
            "Peak Area Data": [
                ["PARENT_SAMPLE_NAME", 50, 100, 150, 200, 250],
                *[[f"LAB-{id[:2]}7", *own] for id, _, own in SAMPLES],
            ],
            "Log Transformed Data": [
                ["PARENT_SAMPLE_NAME", 50, 100, 150, 200, 250],
                *[[f"LAB-{id[:2]}7", *np.log(own)] for id, _, own in SAMPLES],
            ],
        }
    ),
    "mwtab, two analyses": mwtab("AN1", *mwtab_data(FEATURES[:3]))
    + mwtab("AN2", *mwtab_data(FEATURES[3:], slice(None, None, -1))),
    "mwtab, two analyses in JSON": mwtab_json(FEATURES[:2]) + "\n" + mwtab_json(FEATURES[2:]),
    "a sheet called Data beside the samples' own": workbook(
        Data=[["ID", *NAMES], *[[id, *own] for id, _, own in SAMPLES]],
        Key=[["Metabolite", "Class", "m/z"], *[[own[1], "Amines", own[2]] for own in FEATURES]],
        Samples=[["ID", "Class"], *zip(IDS, LABELS, strict=True)],
        Flags=[["ID", *"abcde"], *_MARKS],
    ),
}
"""Files that hold the label."""

UNLABELLED = {
    "mzmine 2": tabbed(
        [
            "row ID",
            "row m/z",
            "row retention time",
            "row identity (main ID)",
            *each("{}.mzXML Peak height", "{}.mzXML Peak area"),
        ],
        *[[at, mz, rt, name, *with_heights(own)] for at, name, mz, rt, _, own in FEATURES],
    ),
    "mzmine 3": tabbed(
        [
            "id",
            "area",
            "rt",
            "mz",
            "spectral_db_matches:compound_name",
            *each("datafile:{}.mzML:height", "datafile:{}.mzML:area"),
        ],
        *[[at, 9e4, rt, mz, name, *with_heights(own)] for at, name, mz, rt, _, own in FEATURES],
    ),
    "xcms, through R": tabbed(
        ["", "name", "mzmed", "mzmin", "rtmed", "npeaks", "KO", "WT", *IN_R, "isotopes", "pcgroup"],
        *[[at, name, mz, mz, rt, 12, 6, 5, *own, "", at] for at, name, mz, rt, _, own in FEATURES],
    ),
    "masshunter, without an internal standard's results": tabbed(
        ["Sample", "", *[own for name in [*NAMES, "d4 (ISTD)"] for own in (f"{name} Results", "")]],
        ["Name", "Type", *["RT", "Final Conc."] * 6],
        *[[id, "Sample", *with_heights([*own, 50])] for id, _, own in SAMPLES],
    ),
    "metaboscape, with each run's well": tabbed(
        ["FEATURE_ID", "RT", "PEPMASS", "NAME_METABOSCAPE", "MaxIntensity"]
        + [f"{id}_P1-{'ABC'[at % 3]}-{at}_{900 + at}" for at, id in enumerate(IDS)],
        *[[at, rt, mz, name, max(own), *own] for at, name, mz, rt, _, own in FEATURES],
    ),
    "skyline, with QC runs of one name": tabbed(
        ["Molecule", "Replicate", "Precursor Mz", "Area"],
        *[[own[1], id, own[2], value] for id, _, own, value in _LONG],
        *[[own[1], "QC", own[2], value] for own in FEATURES for value in (70.5, 71.5)],
    ),
    "compound discoverer": tabbed(
        [
            "Checked",
            "Name",
            "Calc. MW",
            "m/z",
            "RT [min]",
            "Area (Max.)",
            "Group Area: ill",
            *each("Area: {}.raw (F{})", "Norm. Area: {}.raw (F{})"),
        ],
        *[
            ["FALSE", name, mz - 1, mz, rt, 9e4, 8e4, *with_heights(own)]
            for _, name, mz, rt, _, own in FEATURES
        ],
    ),
    "skyline, pivoted": tabbed(
        [
            "Molecule List Name",
            "Molecule",
            "Precursor Mz",
            *each("{} Best Retention Time", "{} Total Area"),
        ],
        *[["polar", name, mz, *with_heights(own)] for _, name, mz, _, _, own in FEATURES],
    ),
    "skyline, a row for each transition": tabbed(
        ["Molecule Name", "Replicate Name", "Precursor Mz", "Product Mz", "Total Area", "Area"],
        *[
            [own[1], id, own[2], product, value, value / product]
            for id, _, own, value in _LONG
            for product in (41, 43)
        ],
    ),
    "a lab's prefix and suffix": tabbed(
        ["Compound", "HMDB", "m/z", *each("20240301_{}_pos_{}.raw")],
        *[[name, hmdb, mz, *values] for _, name, mz, _, hmdb, values in FEATURES],
    ),
    "R's row numbers and names": tabbed(
        ["", "metabolite", *IN_R], *[[at, name, *values] for at, name, *_, values in FEATURES]
    ),
    "olink, long": tabbed(
        ["SampleID", "SampleType", "OlinkID", "UniProt", "Assay", "PlateID", "LOD", "NPX"],
        *[[id, "SAMPLE", f"OID{n[0]}", f"P{n[0]}", n[1], "p1", 99, v] for id, _, n, v in _LONG],
        *[["PC1", "PLATE_CONTROL", "OID1", "P1", "serine", p, 99, len(p)] for p in ("p1", "p22")],
        *[[id, "SAMPLE", "OID9", "", "Extension control 1", "p1", 99, 0.0] for id in IDS],
    ),
    "olink, wide": workbook(
        NPX=[
            ["A project", "Olink NPX Signature 1.9"],
            ["NPX data"],
            ["Panel", *["Target 96"] * 8],
            ["Assay", *NAMES, "Inc Ctrl 1", "Plate ID", "QC Deviation from median"],
            ["Uniprot ID", *[f"P{at}" for at in range(5)]],
            ["OlinkID", *[f"OID{at}" for at in range(6)]],
            [],
            *[[id, *own, 0.1, "p1", own[0] / 900] for id, _, own in SAMPLES],
            *[["CONTROL_SAMPLE_AS", *[1.5] * 6, plate, 0.1] for plate in ("p1", "p2")],
            [],
            ["LOD", *[99] * 5],
            ["Missing Data freq.", *["2%"] * 5],
            ["Normalization", *["Intensity"] * 5],
        ]
    ),
    "nightingale": workbook(
        **{
            "Results": [
                ["Nightingale Health"],
                ["Sample id", "Excel column name", *NAMES],
                ["", "Unit", *["mmol/l"] * 5],
                ["", "Group", *["Amines"] * 5],
                ["", "Subgroup"],
                *[[id, "", *own] for id, _, own in SAMPLES],
            ],
            "Quality control tags and notes": [["Sample id", *"abcde"], *_MARKS],
            "Tags per biomarker": [["Sample id", *NAMES], *_MARKS],
        }
    ),
    "nightingale, one sheet": tabbed(
        ["Low glucose", "", *[name.title() for name in NAMES]],
        ["", "sampleid", *NAMES],
        ["", "", *["mmol/l"] * 5],
        ["", "success %", *[100] * 5],
        *[["x" * (y == "ill"), id, *own] for id, y, own in SAMPLES],
    ),
}
"""Files that go with `CLINIC`."""
