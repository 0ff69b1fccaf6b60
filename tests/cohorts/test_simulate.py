import numpy as np
import pytest

from mmray.cohorts.simulate import simulate


@pytest.mark.parametrize("effect", [0, 1])
def test_signals_have_their_stated_size(effect):
    frame = simulate(6000, 20, informative=2, metabolite_effect=effect, clinical_effect=effect / 2)
    logs = np.log(frame.filter(regex="crp|metabolite")).assign(age=frame["age"])
    classes = logs.groupby(frame["label"])
    sizes = (classes.mean().loc["case"] - classes.mean().loc["control"]) / classes.std().mean()
    expected = [effect / 2, effect, effect, *[0] * 18, effect / 2]
    np.testing.assert_allclose(sizes, expected, atol=0.1)
    assert logs["metabolite_003"].corr(logs["metabolite_005"]) == pytest.approx(0.4, abs=0.05)
    assert frame.filter(like="metabolite").isna().mean(axis=None) == pytest.approx(0.02, abs=0.005)


def test_every_pair_of_classes_differs():
    frame = simulate(2000, 5, classes=4, missing=0)
    means = np.log(frame.filter(like="metabolite")).groupby(frame["label"]).mean().to_numpy()
    assert (abs(means[:, None] - means).max(axis=2) + np.eye(4) > 0.25).all()
