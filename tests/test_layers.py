"""The imports point the way that docs/architecture.md says."""

import re
import subprocess
import sys
from collections import Counter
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


def sources():
    return {file: file.read_text() for file in (ROOT / "mmray").rglob("*.py")}


def test_no_name_stands_for_two_types():
    pattern = re.compile(r"^(?:class (\w+)|(\w+): TypeAlias)", re.MULTILINE)
    names = Counter("".join(name) for text in sources().values() for name in pattern.findall(text))
    assert [name for name, count in names.items() if count > 1] == []


def test_calls_go_through_imports_and_few_files_know_the_headline_of_classes():
    texts = sources().values()
    assert sum(len(re.findall(r'resolve\(f?"mmray', text)) for text in texts) <= 3
    assert sum('"auc"' in text for text in texts) <= 8
