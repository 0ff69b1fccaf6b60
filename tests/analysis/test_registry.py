import pytest

from mmray import InputError, simulate
from mmray.analysis.registry import ANALYSES, in_order
from tests.in_process import run_in_process

STUDY = {"cohorts": {"c": {"table": simulate(40, 6), "id": "id", "label": "label"}}}


def test_an_analysis_comes_once_and_after_those_that_it_needs():
    names = [one.name for one in in_order(["rules", "summary", "permutation"])]
    assert names == ["permutation", "cells", "rules", "summary"]


def test_a_misspelt_analysis_is_refused():
    with pytest.raises(InputError, match="Did you mean 'summary'"):
        run_in_process(STUDY | {"analyses": ["sumary"]})


def test_every_table_of_a_run_is_declared():
    quick = {"models": ["lda"], "splits": {"repeats": 2}, "permutations": 0, "prevalence": 0.1}
    tables = run_in_process(STUDY | quick).tables
    declared = {name for one in ANALYSES.values() for name in one.gives}
    assert set(tables) - declared <= {"findings", "candidates", "selection"}
