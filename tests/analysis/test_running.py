import numpy as np
import pyarrow as pa
import pytest

import mmray
from mmray.analysis.build import build_tables
from mmray.analysis.running import Running, watched
from mmray.api import checked_job
from mmray.evaluation.serial import evaluate_serially
from mmray.runtime.backlog import Backlog
from mmray.runtime.progress import Progress
from mmray.store.claim import claimed
from mmray.store.status import save_so_far, status_text
from tests.runtime.plans import nothing_stored, series


@pytest.fixture(scope="module")
def finished():
    table = mmray.simulate(40, 30, metabolite_effect=0.4, seed=1).filter(regex="id|label|met")
    job = checked_job(
        {
            "protocol": "multimodal",
            "cohorts": {"c": {"table": table, "id": "id", "label": "label"}},
            "models": ["plsda"],
            "splits": {"repeats": 4},
            "permutations": 19,
            "shuffles": 0,
            "analyses": ["permutation", "features", "stability"],
        }
    )
    cells = evaluate_serially(job)
    return job, pa.concat_tables(cells.values()), build_tables(job, cells.__getitem__)


def test_in_any_order_and_with_repeats_they_end_at_the_tables_figures(finished):
    job, cells, tables = finished
    running = Running(watched(job))
    for rows in np.array_split(np.random.default_rng(0).permutation(len(cells)), 7) * 2:
        running.add(cells.take(rows))
    [found], test = running.so_far(), tables["permutation"].iloc[0]
    assert (found.fits, found.permutations) == (4, 19)
    assert found.score == pytest.approx(test["observed"])
    assert (found.as_good + 1) / 20 == pytest.approx(test["p_value"])
    assert found.stability == pytest.approx(tables["stability"]["nogueira"][0])
    best = tables["features"].set_index("feature")["rank_product"][:3]
    assert found.rank_products == pytest.approx(best.to_dict())


def test_status_shows_only_what_is_finished(finished, tmp_path):
    job, cells, _ = finished
    running, split, permutation = Running(watched(job)), *map(np.array, cells.columns[1:3])
    with claimed(tmp_path):
        running.add(cells.filter(split < 2))
        save_so_far(tmp_path, running.so_far())
        assert "rank products" in status_text(tmp_path) and "as good" not in status_text(tmp_path)
        running.add(cells.filter(permutation <= 5))
        save_so_far(tmp_path, running.so_far())
        [model] = running.so_far()
        assert f"{model.score:.3f}  {model.as_good} of 5 " in status_text(tmp_path)


@pytest.mark.parametrize(("cost", "terminal"), [(9, False), (0.001, False), (0.001, True)])
def test_a_score_is_shown_once_it_is_settled(
    finished, tmp_path, capsys, monkeypatch, cost, terminal
):
    job, cells, tables = finished
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    running, split, permutation = Running(watched(job)), *map(np.array, cells.columns[1:3])
    backlog = Backlog([series("a", 4, 19, cost=cost)], nothing_stored)
    line = f"mean test AUC {tables['scores']['auc'].mean():.3f} for plsda on metabolomics"
    shown = []
    with Progress(tmp_path) as progress:
        for arrived in (split < 3, permutation == 0, permutation == 1):
            running.add(cells.filter(arrived))
            save_so_far(tmp_path, running.so_far())
            progress._shown = 0
            progress.show(backlog, 1)
            progress._bar.refresh()
            shown.append(capsys.readouterr().err)
    assert "mean test" not in shown[0]
    assert [line in text for text in shown[1:]] == [terminal or cost > 1, terminal]
