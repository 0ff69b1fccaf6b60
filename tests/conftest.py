import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public cohorts and reference values, which the project does not hold."""
    folder = Path(os.environ.get("MMRAY_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "cohorts").is_dir():
        pytest.skip(f"no public cohorts in {folder}; set MMRAY_DATA")
    return folder.resolve()
