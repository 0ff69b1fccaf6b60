import csv
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest

from mmray.common.errors import InputError, RunError
from mmray.report import figure_names, write_figures, write_report
from mmray.report.colours import modality_colour
from mmray.report.exhibit import Exhibit
from mmray.report.registry import MODULES, exhibits
from mmray.report.task import tasks
from tests.report.images import dots_per_inch
from tests.report.names import CLASSES, FEATURES


def texts(svg):
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_a_figure_draws_the_chosen_rows_of_the_results(reported):
    results = reported("multimodal")
    figure = results.figure("rank_products", modality="metabolomics", model="plsda")
    rows = results.features.query("modality == 'metabolomics' and model == 'plsda'")
    assert list(figure.table["rank_product"]) == list(rows["rank_product"])
    assert set(FEATURES[:4]) <= texts(figure._repr_svg_())
    assert figure.caption.endswith("Modality: metabolomics. Model: PLS-DA.")


def test_the_confusion_matrix_counts_every_prediction(reported):
    results = reported("chemometrics")
    table = results.figure("confusion", modality="combined", model="simca").table
    rows = results.predictions.query("modality == 'combined' and model == 'simca'")
    right = table[table["label"] == table["predicted"]]["predictions"].sum()
    assert (table["predictions"].sum(), right) == (
        len(rows),
        sum(rows["label"] == rows["predicted"]),
    )


def test_files_for_a_journal_keep_names_as_text(reported):
    results = reported("multimodal")
    wanted = ("classes", "samples", "summary", "scores", "features")
    folder = write_figures(replace(results, tables={name: results.tables[name] for name in wanted}))
    assert (folder / "heatmap-auc.pdf").read_bytes().startswith(b"%PDF")
    assert dots_per_inch((folder / "heatmap-auc.png").read_bytes()) == 300
    assert b">Metric: AUC.<" in (folder / "heatmap-auc.svg").read_bytes()
    (importance,) = folder.glob("importance-*.svg")
    assert set(FEATURES[:4]) <= texts(importance.read_bytes())
    with importance.with_suffix(".csv").open(encoding="utf-8-sig") as file:
        assert "'=1+1" in {row["feature"] for row in csv.DictReader(file)}
    captions = (folder / "captions.txt").read_text("utf-8")
    assert "rank_products-consensus-consensus\nRank products. The dot is the geometric" in captions


def test_a_figure_says_what_it_shows_also_where_there_is_no_choice(reported):
    figure = reported("standard").figure("learning_curve")
    assert figure.file_name == "learning_curve-combined-ensemble-auc"
    assert figure.caption.endswith("Modality: combined. Model: Ensemble. Metric: AUC.")


def test_a_report_that_cannot_be_written_leaves_the_earlier_one(reported, tmp_path):
    (tmp_path / "report.html").write_text("earlier")
    (tmp_path / ".partial.report.html").mkdir()
    with pytest.raises(RunError, match=r"Cannot write .*report\.html"):
        write_report(replace(reported("sweep"), directory=tmp_path))
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_the_workbook_has_every_table_and_no_formula(reported):
    results = reported("chemometrics")
    book = openpyxl.load_workbook(results.directory / "tables.xlsx", read_only=True)
    assert book.sheetnames == ["contents", *results.tables]
    for sheet, names in (("classes", CLASSES), ("feature_list", FEATURES)):
        cells = [cell for row in book[sheet] for cell in row if cell.value in names]
        assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in names}


@pytest.mark.parametrize(
    ("name", "choices", "words"),
    [
        ("heatmp", {}, "Did you mean 'heatmap'"),
        ("vote_gate", {}, "no figure 'vote_gate'"),
        ("roc", {"metric": "AUC"}, "Its choices: model"),
        ("roc", {"model": "1D CN"}, "Did you mean '1D CNN'"),
        ("roc", {"task": "other"}, "Name one task"),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(reported, name, choices, words):
    with pytest.raises(InputError, match=words):
        reported("multimodal").figure(name, **choices)


def test_a_modality_keeps_its_colour_whichever_others_are_drawn(reported):
    scales = (
        modality_colour(tasks(reported(name))[0])["scale"] for name in ("multimodal", "rules")
    )
    every, one = (dict(zip(scale["domain"], scale["range"], strict=True)) for scale in scales)
    assert one == {"metabolomics": every["metabolomics"]}
    assert len(set(every.values())) == 3


def test_a_broken_figure_is_named_and_spares_the_others(reported, tmp_path):
    results = reported("rules")
    tables = {**results.tables, "stability": results.stability.drop(columns="jaccard")}
    with pytest.warns(UserWarning, match="rank_stability could not be drawn"):
        page = write_report(replace(results, directory=tmp_path, tables=tables)).read_text("utf-8")
    assert page.count("This could not be drawn") == 1
    assert all(f'data-name="{name}"' in page for name in figure_names(results))


def test_no_two_exhibits_share_a_name():
    found = [one for module in MODULES for one in vars(module).values()]
    assert sum(isinstance(one, Exhibit) for one in found) == len(exhibits())
