import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmray.runtime.backlog import Backlog, Pack
from tests.runtime.plans import listed, nothing_stored, series


@given(st.integers(1, 5), st.integers(0, 30), st.integers(1, 8), st.floats(0, 2), st.randoms())
def test_each_missing_cell_is_handed_out_once_and_after_its_members(
    splits, permutations, workers, seconds, random
):
    members = {name: series(name, splits, permutations) for name in "ab"}
    plan = [series("vote", splits, permutations, members), series("a", splits, 0)]
    every = {
        (key, p, s) for key in ("a", "b", "vote") for p, s in np.ndindex(permutations + 1, splits)
    }
    done = {cell for cell in sorted(every) if random.random() < 0.3}
    backlog = Backlog(
        plan, lambda key: [np.array([at for k, *at in done if k == key], int).reshape(-1, 2)]
    )
    assert (backlog.total, backlog.left) == (len(every), len(every - done))
    out = []
    while backlog.left:
        while len(out) < workers and (pack := backlog.next_pack(workers)):
            for key, *at in listed(pack):
                assert key != "vote" or {("a", *at), ("b", *at)} <= done
            out.append(pack)
        pack = out.pop(random.randrange(len(out)))
        assert done.isdisjoint(listed(pack))
        done.update(listed(pack))
        backlog.finish(pack, seconds * pack.size)
    assert (done, out, backlog.next_pack(workers)) == (every, [], None)


def test_stored_cells_beyond_the_plan_are_not_counted():
    backlog = Backlog([series("a", 2, 0)], lambda key: [np.array([[0, 0], [0, 2], [1, 1]])])
    assert listed(backlog.next_pack(1)) == [("a", 0, 1)]


def test_a_pack_asks_for_one_kind_of_worker():
    plan = [series("a", 1, 0), series("b", 1, 0, cpus=2), series("c", 1, 0, gpus=1)]
    backlog = Backlog(plan, nothing_stored)
    assert [backlog.next_pack(1).size for _ in plan] == [1, 1, 1]


@given(st.integers(0, 7), st.none() | st.integers(0, 7))
def test_a_part_of_a_pack_is_a_slice_of_its_cells(start, stop):
    pack = Pack([(series(key, 3, 0), np.array([[0, 0], [0, 1], [0, 2]])) for key in "ab"])
    assert listed(pack.between(start, stop)) == listed(pack)[start:stop]


def test_the_time_left_does_not_take_permuted_cells_for_as_dear_as_real_ones():
    backlog = Backlog([series("a", 10, 1000), series("b", 10, 1000)], nothing_stored)
    real, permuted = backlog.next_pack(1), backlog.next_pack(1)
    backlog.finish(permuted.between(0, 50), 50 * 0.0005)
    backlog.finish(real, real.size * 0.05)
    assert backlog.seconds_left(handed_out=True) == pytest.approx((20_000 - 50) * 0.0005)


def test_every_real_cell_is_handed_out_before_a_permuted_one():
    backlog = Backlog([series("slow", 2, 3, cost=5), series("quick", 2, 3)], nothing_stored)
    cells = [cell for pack in iter(lambda: backlog.next_pack(2), None) for cell in listed(pack)]
    assert [permutation > 0 for _, permutation, _ in cells] == [False] * 4 + [True] * 12
