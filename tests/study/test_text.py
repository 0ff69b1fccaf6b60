import pytest

from mmray.common.errors import InputError
from mmray.study.text import read_yaml


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return read_yaml(tmp_path / "study.yaml")

    return read


def test_names_stay_as_typed_and_numbers_are_numbers(read):
    content = read(
        "names: [no, On, 001, 18:1, 2020-01-02, 1_000, None]\nrest: [1e-3, 2, true, null]"
    )
    assert content["names"] == ["no", "On", "001", "18:1", "2020-01-02", "1_000", "None"]
    assert content["rest"] == [0.001, 2, True, None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_editor_s_file_is_read(read, encoding):
    text = "a:\r\n\xa0 label:\t“Größe µM”\t# pasted\r\n\t\r\n"
    assert read(text, encoding) == {"a": {"label": "Größe µM"}}


def test_anchors_share_settings(read):
    assert read("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3.*'a' is also on line 1"),
        ("a:\n\tb: 1", "line 2.*indent with spaces"),
        ("a: 1\nb: [Factor Value[x], y]", "line 2.*quotes"),
        ("a:\n  b: 1\n c: 2", "line 3.*indent"),
        ("just words", "not a study file"),
        ("", "not a study file"),
    ],
)
def test_slips_are_refused_with_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
