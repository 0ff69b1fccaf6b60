"""The page as a reader gets it, in Chromium."""

import csv
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mmray.report import write_report
from tests.report.images import dots_per_inch
from tests.report.names import CLASSES, FEATURES

LAPTOP, PHONE, A4 = 1280, 390, 673
CUT_OFF = "one.scrollWidth - one.clientWidth"
EVERYWHERE = {"samples", "characteristics"}
OF_METABOLITES = {"volcano", "forest_plot", "clustered_heatmap", "pls_scores", "s_plot"}
SHOWS = {
    "standard": {
        "heatmap",
        "panel_curve",
        "learning_curve",
        "subgroups",
        "pca_scores",
        *OF_METABOLITES,
    },
    "multimodal": {"permutations", "epochs", "beeswarm", "grad_cam", "feature_order", "changes"},
    "dweml": {"vote_gate", "vote_violins", "ensemble_conditions", "genetic_progress"},
    "stacking": {"tsne_map", "stack_candidates", "beeswarm", "parallel_coordinates"},
    "rules": {"roc", "confusion", "calibration", "decision_curves"},
    "chemometrics": {"class_scores", "pca_loadings", "block_contributions"},
    "sweep": {"leaderboard", "sweep_parameters"},
}
ENDINGS = ("svg", "png", "csv")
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


def saved(figure, kind):
    """The name and the bytes of the file that a figure's button saves."""
    with figure.page.expect_download() as download:
        figure.get_by_role("button", name=kind).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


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
        assert max(each(page, ".plot, .scroll, nav", CUT_OFF)) <= 1
        if width == LAPTOP:
            assert page.locator(".answers").bounding_box()["height"] < 700
            page.emulate_media(media="print")
            page.set_viewport_size({"width": A4, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == A4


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
        assert set(FEATURES) <= set(each(page, "#t1-ranking_table td", "one.textContent"))

        curves = page.locator("#t1-roc")
        curves.get_by_role("button", name="Table").click()
        curves.locator("input").fill("clinical")
        for _ in range(2):
            curves.get_by_role("button", name="False positive rate").click()
        assert "15 of 102 rows" in curves.locator(".find").inner_text()
        assert each(page, "#t1-roc td", "one.textContent")[1:3] == ["clinical", "1.000"]

        assert len(saved(curves, "CSV")[1].splitlines()) == 1 + 102

        ranks = page.locator("#t1-rank_products")
        files = dict(saved(ranks, kind) for kind in ("SVG", "PNG", "CSV"))
        svg, png, table = (files[f"rank_products-consensus-consensus.{end}"] for end in ENDINGS)
    assert b"$x_1$" in svg and b"Modality: consensus. Model: consensus." in svg
    assert b"<script" not in svg
    assert dots_per_inch(png) == 300
    features = {row["feature"] for row in csv.DictReader(table.decode().splitlines())}
    assert {"'=1+1", FEATURES[0], FEATURES[3]} <= features


def test_a_reader_can_look_up_any_metabolite_and_filter_by_what_is_shown(
    browser, reported, monkeypatch, tmp_path
):
    monkeypatch.setattr("mmray.report.encoding._LONGEST_PLAIN", 0)  # As a large cohort's data are
    results = replace(reported("standard"), directory=tmp_path)
    write_report(results)
    effect = results.effects.query("feature == @FEATURES[4]").iloc[-1]
    values, labels = results.values("<b>")[FEATURES[4]].dropna(), results.samples.set_index("id")
    with opened(browser, results, LAPTOP) as page:
        page.fill(".lookup input", "p-16:0 ARACHID")
        answer = page.locator(".answer[data-feature]")
        assert answer.get_attribute("data-feature") == FEATURES[4]
        is_case = labels["label"][values.index] == results.classes["class"].iloc[1]
        for number in (effect["estimate"], effect["odds_ratio"], roc_auc_score(is_case, values)):
            assert f"{number:.3f}" in answer.inner_text() or f"{number:.1f}" in answer.inner_text()
        drawn, curve = (
            pd.read_csv(BytesIO(saved(one, "CSV")[1])) for one in answer.locator(".tools").all()
        )
        np.testing.assert_allclose(drawn["value"], values[drawn["id"]], rtol=1e-3)
        area = np.trapezoid(curve["sensitivity"], curve["false_positive_rate"])
        assert area == pytest.approx(roc_auc_score(is_case, values), abs=1e-3)

        page.wait_for_function(ALL_DRAWN)
        for place, name in (
            ("#t1-feature_table button.feature", FEATURES[0]),
            ("#t1-forest_plot .role-axis-label text", FEATURES[2]),
            ("#t1-volcano .mark-text.role-mark text", FEATURES[1]),
        ):
            page.locator(place).get_by_text(name, exact=True).click()
            page.wait_for_function(
                "name => document.querySelector('dialog .answer').dataset.feature == name", arg=name
            )
            page.keyboard.press("Escape")
            page.wait_for_selector("section .lookup")

        tiles = page.locator("#t1-feature_correlations")
        tiles.get_by_role("button", name="Table").click()
        exact = results.figure("feature_correlations").table["correlation"].iloc[1]
        for typed, rows in ((f"{exact:.3f}", "2 of 2"), (f"{exact:.6g}", "0 of 0")):
            tiles.locator("input").fill(typed)
            assert rows in tiles.locator(".find").inner_text()
