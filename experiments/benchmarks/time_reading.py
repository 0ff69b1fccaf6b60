"""A whole `load_cohort` (hash, typing, checks, sorting) against a library's bare read.

The target of 0.5 allows twice the bare read's time.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineWorkbook

from experiments.benchmarks.harness import SHAPES, Comparison, best_time
from mmray.cohorts.load import load_cohort
from mmray.cohorts.simulate import simulate
from mmray.study.cohort import CohortSpec

SIZES = [SHAPES["tall"], SHAPES["wide"], (5_000, 1_000), (20_000, 1_000), (1_000, 50_000)]
TARGET = 0.5


def arrow(path: Path, columns: int) -> pd.DataFrame:
    # Arrow's default blocks of 1 MB are far slower on wide tables, or fail.
    options = pa.csv.ReadOptions(block_size=max(1 << 20, columns << 11))
    return pa.csv.read_csv(path, options).to_pandas()


def calamine(path: Path) -> object:
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    return sheet.to_python()


def compare(path: Path, size: tuple[int, int], peers: dict[str, Callable]) -> Iterator[Comparison]:
    spec = CohortSpec.model_validate({"table": path, "id": "id", "label": "label"})
    cells = size[0] * size[1]
    repeats = 3 if cells < 10**7 else 2
    seconds = best_time(lambda: load_cohort("timed", spec, path.parent), repeats)
    job = f"{path.suffix[1:]}, {size[0]:,} x {size[1]:,}"
    for peer, read in peers.items():
        note = f"{seconds / cells * 1e9:.0f} ns a cell"
        yield Comparison(job, peer, seconds, best_time(partial(read, path), repeats), TARGET, note)


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as folder:
        text, parquet, book = (Path(folder, f"table.{end}") for end in ("csv", "parquet", "xlsx"))
        for size in SIZES:
            frame = simulate(*size)
            pa.csv.write_csv(pa.Table.from_pandas(frame), text)
            peers = {"pyarrow.csv": partial(arrow, columns=size[1]), "pandas.read_csv": pd.read_csv}
            yield from compare(text, size, peers)
            if size in SIZES[-2:]:
                frame.to_parquet(parquet)
                yield from compare(parquet, size, {"pandas.read_parquet": pd.read_parquet})
            if size == SIZES[0]:
                frame.to_excel(book, index=False)
                yield from compare(book, size, {"calamine": calamine})
