import pytest

from mmray.common.files import as_utf8


@pytest.mark.parametrize("words", ["PC(34:1) [µM],créée", "β-valine,kg/m²,ção,não"])
def test_utf8_that_is_also_valid_in_another_encoding_stays_utf8(words):
    data = f"id,Class,{words}\n".encode() + b"S1,case,1.5,2.5\n" * 10
    assert as_utf8(data, "a.csv") == (data, "utf_8")
