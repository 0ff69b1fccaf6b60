import numpy as np
import pandas as pd
import pytest

from mmray.common.errors import InputError
from mmray.preprocess.standards import InternalStandards

NAMES = ["PC(34:1)", "PC-O 36:2", "PCA", "LPC 18:0", "PC d7", "IS ether", "IS any"]
TABLE = pd.DataFrame([[8, 8, 8, 8, 2, 4, 8], [6, 0, np.nan, 6, 6, 3, 2]], columns=NAMES)
STANDARDS = {"PC-O": "IS ether", "PC": "PC d7"}


def test_each_class_has_its_standard_and_standards_are_dropped():
    step = InternalStandards(STANDARDS, others="IS any")
    np.testing.assert_array_equal(step.fit_transform(TABLE), [[4, 2, 1, 1], [1, 0, np.nan, 3]])
    assert list(step.get_feature_names_out()) == NAMES[:4]


def test_logarithms_are_subtracted():
    step = InternalStandards(STANDARDS, others="IS any").for_logged()
    np.testing.assert_allclose(step.fit_transform(np.log2(TABLE[:1])), [[2, 1, 0, 0]])


def test_a_lost_standard_counts_as_its_training_median():
    step = InternalStandards(STANDARDS, others="IS any").fit(TABLE)
    assert step.transform(TABLE.assign(**{"PC d7": [0, np.nan]}))[:, 0].tolist() == [2, 1.5]


@pytest.mark.parametrize(
    ("standards", "others", "message"),
    [
        (STANDARDS, None, "'PCA' and 2 more have no internal standard"),
        ({"PC": "PC d9"}, "IS any", "Did you mean 'PC d7'"),
        ({"TG": "PC d7"}, "IS any", "class 'TG'"),
        (["PC d7"], None, "class: column"),
    ],
)
def test_a_wrong_map_is_refused(standards, others, message):
    with pytest.raises(InputError, match=message):
        InternalStandards(standards, others).fit(TABLE)
