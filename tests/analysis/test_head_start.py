import pandas as pd
import pytest

import mmray
from mmray.analysis.build import build_tables, head_start
from mmray.api import checked_job
from mmray.evaluation.serial import evaluate_serially
from tests.simulated import measured_study

LIGHT = {"splits": {"repeats": 2}, "panels": False, "learning_curve": False, "final": False}
CLASSES = {"table": mmray.simulate(40, 12).filter(regex="id|label|met"), "label": "label"}


@pytest.mark.parametrize(
    "study",
    [
        {"cohorts": {"c": CLASSES}, "models": "plsda"},
        measured_study("survival", models="ridge_cox"),
    ],
)
def test_a_head_start_reads_no_cell_and_changes_no_table(study):
    job, cells = checked_job(study | LIGHT), {}
    begun = head_start(job, cells.__getitem__)
    assert all("effects" in run.built for run in begun.values())
    cells |= evaluate_serially(job)
    tables, expected = (build_tables(job, cells.__getitem__, runs) for runs in (begun, None))
    assert list(tables) == list(expected)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, expected[name])
