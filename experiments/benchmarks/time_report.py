"""What the report adds to the lupus study without permutations, and its size for a wide cohort.

The report is timed as a command of its own, so Python's start and the imports count against it.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from experiments.benchmarks.harness import SHARED, Comparison, time_command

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
