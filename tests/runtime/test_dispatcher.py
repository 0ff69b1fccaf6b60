from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmray.common.errors import RunError
from mmray.runtime import dispatcher as module
from mmray.runtime.backlog import Backlog
from mmray.runtime.dispatcher import DIED, MOST_LOSSES, Dispatcher
from tests.runtime.plans import listed, nothing_stored, series


class Rehearsal:
    """A dispatcher, with this in place of its worker, collector and progress bar."""

    def __init__(self, *plan, cpus=1, may_grow=False):
        self.statuses, self.left, self.deaths = [], {}, 0
        stages = iter([Backlog(plan, nothing_stored)])
        self.dispatcher = Dispatcher(stages, self, self, lambda: cpus, may_grow)
        self.dispatcher.watch()

    def add(self, cell):
        self.statuses.append(((cell.series, cell.permutation, cell.split), cell.status))

    def cells_left(self, trial):
        return self.left.get(trial)

    def show(self, *anything):
        pass

    count_failures = show

    def run(self, kills):
        trials = map(str, count())
        while self.dispatcher.has_work():
            trial = next(trials)
            self._work(trial, self.dispatcher.hand_out(trial), kills)
        assert len(dict(self.statuses)) == len(self.statuses)
        return dict(self.statuses)

    def _work(self, trial, pack, kills):
        self.dispatcher.start(trial)
        cells, hopeless, step = listed(pack), self.dispatcher.hopeless, []
        for at, cell in enumerate(cells):
            if pack.losses:
                self.left[trial] = len(cells) - at
            if cell[0] not in hopeless and kills(cell):
                self.deaths += 1
                return self.dispatcher.lose(trial)
            step.append((cell, "given up" if cell[0] in hopeless else "ok"))
            if len(step) == 7 or at == len(cells) - 1:
                failures = {i: status for i, (_, status) in enumerate(step) if status != "ok"}
                self.dispatcher.note(trial, len(step), 0.01, failures)
                self.statuses, step = self.statuses + step, []
        return self.dispatcher.end(trial)


@given(st.sets(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.integers(0, 3)), max_size=3))
def test_only_the_cells_that_kill_their_worker_fail(deadly):
    rehearsal = Rehearsal(series("a", 4, 9), series("b", 4, 9))
    statuses = rehearsal.run(deadly.__contains__)
    assert len(statuses) == 80
    assert {cell for cell, status in statuses.items() if status != "ok"} == deadly
    assert rehearsal.deaths <= MOST_LOSSES * len(deadly)


@given(st.sets(st.integers(0, 200), max_size=2))
def test_a_loss_or_two_by_chance_fail_nothing(moments):
    clock = count()
    statuses = Rehearsal(series("a", 4, 39)).run(lambda cell: next(clock) in moments)
    assert list(statuses.values()) == ["ok"] * 160


def test_a_model_that_always_crashes_is_given_up():
    rehearsal = Rehearsal(series("a", 10, 99), series("b", 4, 0))
    statuses = rehearsal.run(lambda cell: cell[0] == "a")
    assert {status for cell, status in statuses.items() if cell[0] == "a"} == {DIED, "given up"}
    assert [status for cell, status in statuses.items() if cell[0] == "b"] == ["ok"] * 4
    assert rehearsal.deaths < 20


def test_workers_that_never_start_stop_the_run_and_fail_no_cell():
    rehearsal = Rehearsal(series("a", 4, 0))
    with pytest.raises(RunError, match="workers keep failing"):
        for trial in map(str, range(10)):
            rehearsal.dispatcher.has_work()
            rehearsal.dispatcher.hand_out(trial)
            rehearsal.dispatcher.lose(trial)
    assert rehearsal.statuses == []


def test_the_wait_for_a_worker_has_an_end(monkeypatch):
    dispatcher = Rehearsal(series("a", 4, 0, gpus=1)).dispatcher
    dispatcher.hand_out("first")
    later = module.time.monotonic() + module.PATIENCE_SECONDS + 1
    monkeypatch.setattr(module.time, "monotonic", lambda: later)
    with pytest.raises(RunError, match="No worker with 1 CPU and 1 GPU"):
        dispatcher.watch()


@pytest.mark.parametrize(
    ("cost", "may_grow", "asked"), [(60, True, 20), (1, True, 3), (60, False, 3)]
)
def test_only_long_work_asks_a_cluster_for_more(cost, may_grow, asked):
    dispatcher = Rehearsal(series("a", 40, 0, cost=cost), cpus=2, may_grow=may_grow).dispatcher
    assert sum(bool(dispatcher.hand_out(str(trial))) for trial in range(40)) == asked


def test_a_spare_worker_is_held_until_it_is_needed():
    dispatcher = Rehearsal(series("v", 2, 0, {"a": series("a", 2, 0, cost=9)}), cpus=2).dispatcher
    for trial in "12":
        dispatcher.hand_out(trial)
        dispatcher.start(trial)
    dispatcher.end("1")  # As if it were done, but with the vote's cell still waiting.
    assert dispatcher.hand_out("held").size == 0
    assert dispatcher.should_hold()
    dispatcher.note("2", 1, 9.0, {})
    assert dispatcher.hand_out("vote").size == 1
    assert not dispatcher.should_hold()
