import io
import random

import pandas as pd
import pytest

from mmray.common.errors import InputError
from tests.cohorts.examples import FILES, IDS, LABELS, VALUES, codes, label_of, tabbed, workbook


def assert_is_the_example(cohort):
    assert cohort.samples["label"].to_dict() == dict(zip(IDS, LABELS, strict=True))
    expected = pd.DataFrame(VALUES, pd.Index(IDS, name="id"))
    pd.testing.assert_frame_equal(cohort.blocks["metabolomics"].features, expected)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_cohort(load, name):
    cohort = load(next(iter(FILES[name])), FILES[name], label=label_of(name))
    assert_is_the_example(cohort)
    assert set(cohort.inputs) == set(FILES[name])


def test_names_come_from_an_annotation_column(load):
    text = tabbed(
        ["code", "compound", *IDS],
        ["label", "label", *LABELS],
        ["F1", "alanine", 1.5, 2.5, 3.5, 4.5],
        ["F2", "PC(34:1)", 10, "", 30.25, 0],
    )
    assert_is_the_example(load(text, options={"names": "compound"}))


def test_names_come_from_w4m_variable_metadata(load):
    files = FILES["w4m"] | {
        "a_variableMetadata.tsv": tabbed(["variableMetadata", "hmdb"], ["alanine", "HMDB161"])
    }
    cohort = load("a_dataMatrix.tsv", files, {"names": "hmdb"}, label="Class")
    assert list(cohort.blocks["metabolomics"].features) == ["HMDB161", "PC(34:1)"]


def test_codes_still_name_their_columns(load):
    cohort = load("a.xlsx", FILES["cimcb"], label="Class", ignore="M1")
    assert list(cohort.blocks["metabolomics"].features) == ["PC(34:1)"]


def test_a_described_sample_without_measurements_is_named(load):
    files = dict(FILES["w4m"])
    files["a_sampleMetadata.tsv"] += "s9\till\n"
    assert "'s9'" in codes(load("a_dataMatrix.tsv", files, label="Class"))["rows_set_aside"].message


def test_a_workbook_of_two_tables_asks_for_the_sheet(load):
    rows = [line.split("\t") for line in FILES["plain"]["a.tsv"].splitlines()]
    files = {"a.xlsx": workbook(Serum=rows, Urine=rows[:-1])}
    with pytest.raises(InputError, match=r"'Serum', 'Urine'.*`sheet`"):
        load("a.xlsx", files, label="Class")
    assert_is_the_example(load("a.xlsx", files, {"sheet": "serum"}, label="Class"))


def damaged(data, rng):
    lines = data.split(b"\n")
    at, line = rng.randrange(len(data)), rng.randrange(len(lines))
    cells = lines[line].split(b"\t")
    cell = rng.randrange(len(cells))
    junk = rng.choice(
        [b"", b'"', b"\t", b"\n", b"\r", b"\0", b"\xff", b"1e999", b"[", b"null", b":"]
    )

    def with_line(*new):
        return b"\n".join([*lines[:line], *new, *lines[line + 1 :]])

    return rng.choice(
        [
            data[:at],
            data[at:],
            data[:at] + junk + data[at + rng.randrange(3) :],
            with_line(),
            with_line(lines[line], lines[line]),
            with_line(b"\t".join([*cells[:cell], junk, *cells[cell + 1 :]])),
            with_line(b"\t".join(cells[:cell] + cells[cell + 1 :])),
            b"\n".join(rng.sample(lines, len(lines))),
            b"\n".join(b"\t".join(own.split(b"\t")[:cell]) for own in lines),
        ]
    )


def parquet():
    frame = pd.read_csv(io.StringIO(FILES["plain"]["a.tsv"]), sep="\t")
    return {"a.parquet": frame.to_parquet()}


@pytest.mark.parametrize("name", [*FILES, "parquet"])
def test_damaged_files_are_read_or_refused(load, name, seeds=range(25)):
    clean = FILES.get(name) or parquet()
    refused = 0
    for seed in seeds:
        rng = random.Random(seed)
        victim = rng.choice(list(clean))
        data = clean[victim].encode() if isinstance(clean[victim], str) else clean[victim]
        for _ in range(rng.randint(1, 3)):
            data = damaged(data or b"\n", rng)
        try:
            load(next(iter(clean)), clean | {victim: data}, label=label_of(name))
        except InputError as error:
            assert "Traceback" not in str(error) and len(str(error)) < 1200
            refused += 1
    assert refused
