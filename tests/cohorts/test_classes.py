import numpy as np
import pytest

from mmray.cohorts.columns.classes import control_first
from tests.cohorts.exports import FRAME


@pytest.mark.parametrize(
    "pair",
    [
        "Survivor|Non-survivor",
        "survived|nonsurvivors",
        "Normal|Non-small cell lung cancer",
        "Healthy|HE",
        "HC|AD",
        "NC|Mild cognitive impairment",
        "HC|Stable angina",
        "Healthy control|Disease control",
        "Term|Preterm",
        "Early|Advanced",
        "Non-diabetic|Diabetic",
        "No AKI|AKI",
        "Control|Normal pressure hydrocephalus",
        "Alive|Dead",
        "Benign|Adenocarcinoma",
        "Kontrolle|Asthma",
        "Témoin|Diabète",
        "Sano|Enfermo",
        "对照|肝癌",
        "ER-|ER+",
        "Uninfected|Infected",
        "0|1",
    ],
)
def test_the_control_comes_first(pair):
    names = pair.split("|")
    assert control_first(names[0]) < control_first(names[1])


@pytest.mark.parametrize(
    "classes", [["AA", "Aa", "aa"], ["-", "+", "2+"], ["Blank", "Model", "Dose"]]
)
def test_classes_with_odd_names_are_kept(load, classes):
    cohort = load(FRAME.assign(label=classes * 4))
    assert cohort.samples["label"].value_counts().to_dict() == dict.fromkeys(classes, 4)


def test_blanks_with_low_levels_are_set_aside_unless_a_task_names_them(load):
    frame = FRAME.mul(np.tile([0.01, 1, 1], 4), axis=0).assign(label=["Blank", "a", "b"] * 4)
    assert set(load(frame).samples["label"]) == {"a", "b"}
    tasks = {"t": {"case": "a", "control": "Blank"}}
    assert len(load(frame, tasks=tasks).samples) == 12
