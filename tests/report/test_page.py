"""The page as a reader gets it, in Chromium."""

import csv
from contextlib import contextmanager

import pytest

from tests.report.names import CLASSES, FEATURES

LAPTOP, PHONE = 1280, 390
EVERYWHERE = {"samples", "characteristics", "tsne_map"}
SHOWS = {
    "standard": {"heatmap", "panel_curve", "learning_curve", "subgroups", "pca_scores"},
    "multimodal": {"permutations", "epochs", "beeswarm", "grad_cam", "feature_order", "changes"},
    "dweml": {"vote_gate", "vote_violins", "ensemble_conditions", "genetic_progress"},
    "stacking": {"stack_candidates", "beeswarm", "parallel_coordinates"},
    "rules": {"roc", "confusion", "calibration", "decision_curves"},
    "chemometrics": {"class_scores", "pca_loadings", "block_contributions"},
    "sweep": {"leaderboard", "sweep_parameters"},
}
ALL_DRAWN = "!document.querySelector('figure:not(.drawn)')"


@contextmanager
def opened(browser, results, width):
    """Fails on anything written to the console, and on any request but the page's own."""
    page, heard = browser.new_page(viewport={"width": width, "height": 800}), []
    page.set_default_timeout(120_000)
    address = (results.directory / "report.html").as_uri()
    page.on("console", lambda message: heard.append(message.text))
    page.on("pageerror", lambda error: heard.append(str(error)))
    page.on("request", lambda request: heard.append(request.url))
    page.goto(address)
    yield page
    assert heard == [address]
    assert page.title() == "<b>: mmray report"
    page.close()


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"found => found.map(one => {expression})")


@pytest.mark.parametrize(
    ("protocol", "width"), [*((name, LAPTOP) for name in SHOWS), ("chemometrics", PHONE)]
)
def test_every_figure_is_drawn_captioned_and_fits(browser, reported, protocol, width):
    with opened(browser, reported(protocol), width) as page:
        page.wait_for_function(ALL_DRAWN)
        assert set(each(page, "figure", "one.dataset.name")) >= SHOWS[protocol] | EVERYWHERE
        marks = "one.querySelectorAll('.role-mark > *, tbody tr').length"
        assert min(each(page, "figure", marks)) > 0
        assert min(each(page, "figcaption", "one.firstChild.length")) > 15
        assert not any(each(page, "svg text", "/^(NaN|null|undefined)$/.test(one.textContent)"))
        assert all(each(page, "a", "document.getElementById(one.hash.slice(1)) !== null"))
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if width == LAPTOP:
            assert max(each(page, ".plot", "one.scrollWidth - one.clientWidth")) <= 1
            assert page.locator(".answers").bounding_box()["height"] < 700


def test_a_reader_can_navigate_choose_sort_filter_and_download(browser, reported, tmp_path):
    results = reported("multimodal")
    with opened(browser, results, LAPTOP) as page:
        # Printing draws whatever has not been scrolled to.
        assert page.pdf().startswith(b"%PDF")
        assert page.evaluate(ALL_DRAWN)

        page.click("nav >> text=Features")
        page.wait_for_selector("nav a[aria-current]:text('Features')")
        assert 0 <= page.locator("h2:text('Features')").bounding_box()["y"] < 100

        heatmap = page.locator("#t1-heatmap")
        heatmap.locator("select").select_option("MCC")
        mcc = results.summary.query("metric == 'mcc' and model == 'plsda'")["mean"].iloc[0]
        heatmap.locator(f"svg text:text-is('{mcc:.3f}')").first.wait_for()

        assert set(FEATURES[1:4]) <= set(each(page, "#t1-rank_products text", "one.textContent"))
        assert set(CLASSES[:2]) <= set(each(page, "#t1-confusion text", "one.textContent"))
        assert set(FEATURES) <= set(each(page, "#t1-feature_table td", "one.textContent"))

        curves = page.locator("#t1-roc")
        curves.get_by_role("button", name="Table").click()
        curves.locator("input").fill("clinical")
        for _ in range(2):
            curves.get_by_role("button", name="False positive rate").click()
        assert "15 of 102 rows" in curves.locator(".find").inner_text()
        assert each(page, "#t1-roc td", "one.textContent")[1:3] == ["clinical", "1.000"]

        files = {}
        for kind in ("SVG", "PNG", "CSV"):
            with page.expect_download() as download:
                page.locator("#t1-rank_products").get_by_role("button", name=kind).click()
            files[kind] = download.value.path().read_bytes()
    assert b"$x_1$" in files["SVG"]
    assert b"<script" not in files["SVG"]
    assert files["PNG"].startswith(b"\x89PNG")
    features = {row["feature"] for row in csv.DictReader(files["CSV"].decode().splitlines())}
    assert {"'=1+1", FEATURES[0], FEATURES[3]} <= features
