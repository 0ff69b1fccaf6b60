from types import SimpleNamespace

import pytest

from mmray.runtime import scheduler


class Trial:
    placement_group_factory = "one core"


@pytest.mark.parametrize(
    ("started", "takes_the_free_worker"),
    [({"first"}, [False, True]), ({"first", "second"}, [True, True]), (set(), [True, True])],
)
def test_a_free_worker_goes_to_a_trial_that_has_none_starting(
    monkeypatch, started, takes_the_free_worker
):
    monkeypatch.setattr(scheduler, "_reuse", lambda controller, trial: True)
    waiting = {Trial(): "first", Trial(): "second"}
    controller = SimpleNamespace(
        _actor_manager=SimpleNamespace(_live_actors_to_ray_actors_resources=started),
        _trial_to_actor=waiting,
        _resources_to_pending_trials={"one core": set(waiting)},
        _resetting_trials=set(),
    )
    taken = [scheduler._spare_starting_workers(controller, trial) for trial in waiting]
    assert taken == takes_the_free_worker
