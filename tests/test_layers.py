"""The imports point the way that docs/architecture.md says."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_package_imports_only_those_listed_before_it():
    text = (ROOT / "docs" / "architecture.md").read_text()
    order = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)))
    for file in (ROOT / "mmray").rglob("*.py"):
        if file.name.startswith("_") and file.parent.name in ("mmray", "models"):
            continue  # These gather the public names.
        own, source = file.relative_to(ROOT).parts[1].removesuffix(".py"), file.read_text()
        used = set(re.findall(r"(?:from|import) mmray\.(\w+)", source))
        assert used <= set(order[: order.index(own) + 1]), file
        assert own == "runtime" or not re.search(r"^ *(from|import) ray\b", source, re.MULTILINE)


def test_the_report_loads_no_scikit_learn():
    """That would take as long as drawing the whole page."""
    program = "import sys, mmray.report; sys.exit('sklearn' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", program]) == 0
