"""One small made-up data set in each format: four samples and two metabolites."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd

IDS = ["s1", "s2", "s3", "s4"]
LABELS = ["ill", "ill", "well", "well"]
VALUES = {"alanine": [1.5, 2.5, 3.5, 4.5], "PC(34:1)": [10.0, np.nan, 30.25, 0.0]}


def tabbed(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(file)
    return file.getvalue()


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.samples, other.samples)
    assert list(one.blocks) == list(other.blocks)
    for name, block in one.blocks.items():
        pd.testing.assert_frame_equal(block.features, other.blocks[name].features, check_exact=True)


def codes(cohort):
    return {finding.code: finding for finding in cohort.findings}


_ALANINE, _LIPID = [1.5, 2.5, 3.5, 4.5], [10, "", 30.25, 0]
_ROWS = list(zip(IDS, LABELS, _ALANINE, _LIPID, strict=True))
_DATA = [["alanine", *_ALANINE], ["PC(34:1)", *_LIPID]]

FILES = {
    "plain": {"a.tsv": tabbed(["id", "Class", *VALUES], *_ROWS)},
    "metaboanalyst": {"a.tsv": tabbed(["Samples", *IDS], ["Class", *LABELS], *_DATA)},
    "w4m": {
        "a_dataMatrix.tsv": tabbed(["dataMatrix", *IDS], *_DATA),
        "a_sampleMetadata.tsv": tabbed(["sampleMetadata", "Class"], *[r[:2] for r in _ROWS[::-1]]),
    },
    "isatab": {
        "m_a.tsv": tabbed(
            ["database_identifier", "metabolite_identification", "mass_to_charge", "r1", *IDS[1:]],
            ["CHEBI:1", "alanine", 90.05, *_ALANINE],
            ["", "PC(34:1)", 760.6, *_LIPID],
        ),
        "s_a.txt": tabbed(["Sample Name", "Factor Value[Class]"], *[row[:2] for row in _ROWS]),
        "a_a.txt": tabbed(["Sample Name", "MS Assay Name"], ["s1", "r1"]),
    },
    "mwtab": {
        "a.txt": tabbed(
            ["#METABOLOMICS WORKBENCH STUDY_ID:ST0 ANALYSIS_ID:AN0"],
            ["VERSION", 1],
            ["#SUBJECT_SAMPLE_FACTORS:", "SUBJECT(optional)[tab]SAMPLE[tab]FACTORS"],
            *[["SUBJECT_SAMPLE_FACTORS", "-", row[0], f"Class:{row[1]}", ""] for row in _ROWS],
            ["#MS_METABOLITE_DATA"],
            ["MS_METABOLITE_DATA:UNITS", "uM"],
            ["MS_METABOLITE_DATA_START"],
            ["Samples", *IDS],
            *_DATA,
            ["MS_METABOLITE_DATA_END"],
            ["#END"],
        )
    },
    "mwtab json": {
        "a.json": json.dumps(
            {
                "METABOLOMICS WORKBENCH": {"STUDY_ID": "ST0"},
                "SUBJECT_SAMPLE_FACTORS": [
                    {"Subject ID": "-", "Sample ID": row[0], "Factors": {"Class": row[1]}}
                    for row in _ROWS
                ],
                "MS_METABOLITE_DATA": {
                    "Data": [
                        dict(zip(["Metabolite", *IDS], map(str, r), strict=True)) for r in _DATA
                    ]
                },
            },
            indent=1,
        )
    },
    "mztab": {
        "a.mztab": tabbed(
            ["MTD", "mzTab-version", "2.0.0-M"],
            *[["MTD", f"assay[{number}]", name] for number, name in enumerate(IDS, 1)],
            ["MTD", "study_variable[1]", "ill"],
            ["MTD", "study_variable[1]-assay_refs", "assay[1] | assay[2]"],
            ["MTD", "study_variable[2]", "well"],
            ["MTD", "study_variable[2]-assay_refs", "assay[3]|assay[4]"],
            [
                "SMH",
                "SML_ID",
                "chemical_name",
                *[f"abundance_assay[{n}]" for n in (1, 2, 3, 4)],
                "abundance_study_variable[1]",
            ],
            ["SML", 1, "alanine", *_ALANINE, 2],
            ["SML", 2, "PC(34:1)", 10, "null", 30.25, 0, 10],
        )
    },
    "msdial": {
        "a.txt": tabbed(
            ["", "", "Class", *LABELS, "NA"],
            ["", "", "Batch ID", 1, 1, 1, 1, "Average"],
            ["Alignment ID", "Metabolite name", "MS/MS spectrum", *IDS, "ill"],
            [0, "alanine", "null", *_ALANINE, 2],
            [1, "PC(34:1)", "null", *_LIPID, 10],
        )
    },
    "biocrates": {
        "a.tsv": tabbed(
            ["WebIDQ | Concentration"],
            ["Sample type", "Sample identification", "Class", "Measurement time", *VALUES],
            ["", "", "", "LOD (calc.)", 0.1, 0.2],
            ["Standard L1", "cal", "", "9:00", 1, 1],
            *[
                ["Sample", *row[:2], "9:10", row[2], "< LOD" if row[3] == 0 else row[3]]
                for row in _ROWS
            ],
        )
    },
    "metabolon": {
        "a.xlsx": workbook(
            Explanation=[["OrigScale", "Raw areas"]],
            OrigScale=[
                ["", "", "SAMPLE_NAME", *IDS],
                ["BIOCHEMICAL", "PLATFORM", "Class   HMDB_ID", *LABELS],
                ["alanine", "GC/MS", "HMDB1", *_ALANINE],
                ["PC(34:1)", "LC/MS", "", *_LIPID],
            ],
        )
    },
    "cimcb": {
        "a.xlsx": workbook(
            Data=[["SampleID", "Class", "M1", "M2", "Dose"], *[[*row, 5] for row in _ROWS]],
            Peak=[["Idx", "Name", "Label"], [1, "M1", "alanine"], [2, "M2", "PC(34:1)"]],
        )
    },
}
"""The first file of each is the one that a study names."""


def label_of(name):
    return "Factor Value[Class]" if name == "isatab" else None if name == "mztab" else "Class"
