import pytest

from mmray.cohorts.load import load_cohort
from mmray.study.cohort import CohortSpec


@pytest.fixture
def load(tmp_path):
    """Loads a cohort from a table's text, bytes or DataFrame, with other `files` beside it."""

    def load(table, files=None, options=None, **keys):
        files = dict(files or {})
        if isinstance(table, bytes) or (isinstance(table, str) and "\n" in table):
            files["table.csv"], table = table, "table.csv"
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = {"path": table, **options} if options else table
        return load_cohort(
            "test", CohortSpec(**{"table": table, "label": "label"} | keys), tmp_path
        )

    return load
