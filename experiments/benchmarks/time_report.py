"""What the report adds to the lupus study without permutations, and its size for a wide cohort.

The report is timed as a command of its own, so Python's start and the imports count against it.
The workbook of a default run is timed beside XlsxWriter's own calls for each cell.
"""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
import yaml
from xlsxwriter import Workbook

import mmray
from experiments.benchmarks.harness import SHARED, Comparison, best_time, time_command
from mmray.cohorts.simulate import CLINICAL
from mmray.report.workbook import gets_a_sheet, write_workbook

MMRAY = [sys.executable, "-m", "mmray"]
IBD = """
cohorts:
  ibd:
    table: ../../shared/cohorts/ibd/metadata.tsv
    id: Sample
    label: Study.Group
    group: Family_ID
    blocks:
      clinical: {columns: [Age, Gender]}
      metabolomics: {table: ../../shared/cohorts/ibd/mtb.tsv}
"""


def run() -> Iterator[Comparison]:
    yield _timed("lupus", (Path(__file__).parents[1] / "lupus.yaml").read_text())
    yield _timed("ibd", IBD)
    yield _workbook()


def _workbook() -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        cohort = {"table": mmray.simulate(200, 1_000), "id": "id", "label": "label"}
        cohort["blocks"] = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
        tables = mmray.run({"cohorts": {"simulated": cohort}}, folder, cpus=2).tables
        tables = {name: table for name, table in tables.items() if gets_a_sheet(table)}
        ours = best_time(lambda: write_workbook(tables, Path(folder, "ours.xlsx")), 2)
        theirs = best_time(lambda: _cell_by_cell(tables, Path(folder, "theirs.xlsx")), 1)
    note = f"{sum(table.size for table in tables.values()):,} cells"
    return Comparison("Workbook of 200 x 1,000", "XlsxWriter", ours, theirs, 2, note)


def _cell_by_cell(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(path, options | {"nan_inf_to_errors": True}) as book:
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(table.astype(object).where(table.notna(), None).to_numpy()):
                sheet.write_row(at, 0, row.tolist())


def _timed(name: str, text: str) -> Comparison:
    study = yaml.safe_load(text.replace("../../shared", str(SHARED.resolve())))
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "study.yaml"), Path(folder, "out")
        source.write_text(yaml.safe_dump(study | {"permutations": 0}))
        whole, _ = time_command([*MMRAY, "run", source, "--cpus", "2", "--out", out])
        report = min(time_command([*MMRAY, "report", out])[0] for _ in range(2))
        page, book = ((out / file).stat().st_size / 1e6 for file in ("report.html", "tables.xlsx"))
    note = f"page {page:.1f} MB, workbook {book:.1f} MB"
    return Comparison(f"Report of {name}", "the rest of the run", report, whole - report, 5, note)
