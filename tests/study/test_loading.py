import pytest

from mmray import InputError
from mmray.study.loading import load_study

COHORTS = {"cohorts": {"c": {"table": "unread.csv", "label": "Class"}}}


def study_of(**settings):
    return load_study(COHORTS | {"protocol": "multimodal"} | settings).study


def test_the_study_overrides_the_protocol_and_a_model_overrides_the_study():
    assert study_of().recipes["plsda"].permutations == 199
    recipes = study_of(permutations=9, model_settings={"cnn1d": {"permutations": 0}}).recipes
    assert [recipes[name].permutations for name in ("plsda", "cnn1d", "cnn2d")] == [9, 0, 9]


def test_a_fixed_parameter_is_no_longer_searched():
    recipe = study_of(model_settings={"plsda": {"params": {"n_components": 2}}}).recipes["plsda"]
    assert (recipe.params["n_components"], recipe.search.space) == (2, {})


def test_a_model_can_be_like_another():
    stumps = {"like": "random_forest", "params": {"max_depth": 1}}
    recipes = study_of(
        models=["random_forest", "stumps"], model_settings={"stumps": stumps}
    ).recipes
    assert recipes["stumps"].params == recipes["random_forest"].params | {"max_depth": 1}
    assert recipes["stumps"].preprocess == recipes["random_forest"].preprocess


def test_folds_imply_one_round_of_cross_validation():
    splits = study_of(splits={"folds": 10}).splits
    assert (splits.method, splits.folds, splits.repeats) == ("kfold", 10, 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"models": ["plsda", "plsda"]},
        {"models": []},
        {"models": {"plsda": 1}},
        {"model_settings": {"plsda": 3}},
        {"model_settings": {"plsda": {"search": "grid", "params": {"n_components": 1}}}},
        {"model_settings": {"plsda": {"like": ["a"]}}},
        {"model_settings": {"psda": {}}},
        {"preprocess": ["log2"]},
        {"preprocess": {"clinical": [{"ratio": "Trp"}]}},
        {"splits": 10},
        {"seeds": [-1]},
        {"cohorts": {"c": "table.csv"}},
    ],
    ids=str,
)
def test_settings_of_the_wrong_shape_are_refused(settings):
    with pytest.raises(InputError):
        study_of(**settings)
