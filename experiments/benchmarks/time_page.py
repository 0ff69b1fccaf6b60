"""The size of the page at 5,000 features, and how soon Chromium answers a look-up in it.

Times are the processor time of the page's thread, from the typed text to the drawn figures.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

import mmray
from mmray.cohorts.simulate import CLINICAL

FEATURES, LONG_NAME = 5_000, "1-palmitoyl-2-linoleoyl-GPC (16:0/18:2) "
TWO_MODELS = {"models": ["plsda", "elastic_net"], "splits": {"repeats": 2}, "panels": False}
TWO_MODELS |= {"learning_curve": False, "final": False, "signal_permutations": 19}
STUDIES = {
    "100 samples, the default run": (100, 2, {}),
    "1,000 samples in three classes, two models": (1_000, 3, TWO_MODELS),
}
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


def run() -> Iterator[str]:
    yield "| Study | Page (MB) | Opening (s) | Median look-up (s) | Slowest (s) |"
    for name in STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            mmray.run(study(name), folder, cpus=2)
            yield f"| {name} | {measured(Path(folder, 'report.html'))} |"


def study(name: str) -> dict:
    samples, classes, settings = STUDIES[name]
    table = mmray.simulate(samples, FEATURES, classes=classes)
    table.columns = table.columns.str.replace("metabolite_", LONG_NAME)
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    cohort = {"table": table, "id": "id", "label": "label", "blocks": blocks}
    return {"cohorts": {"simulated": cohort}} | settings


def measured(path: Path) -> str:
    with sync_playwright() as driver:
        flags = [f"--disable-{feature}" for feature in QUIET]
        page = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()
        page.set_default_timeout(600_000)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(one["value"] for one in metrics if one["name"] == "TaskDuration")

        page.goto(path.as_uri())
        page.wait_for_selector(".matches button")
        opening, times = busy(), []
        page.wait_for_function("!document.querySelector('figure:not(.drawn)')", polling=500)
        for number in range(1_234, FEATURES, 600):
            start = busy()
            _look_up(page, f"{LONG_NAME}{number}")
            times.append(busy() - start)
    return (
        f"{path.stat().st_size / 1e6:.1f} | {opening:.1f} | {median(times):.2f} | {max(times):.2f}"
    )


def _look_up(page: Page, typed: str) -> None:
    page.fill(".lookup input", typed)
    answered = "typed => document.querySelector('.answer').dataset.feature === typed"
    page.wait_for_function(answered, arg=typed, polling=50)
