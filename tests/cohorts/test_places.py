"""A study's table as a folder of Parquet files, or at an s3:// address."""

import numpy as np
import pytest

import mmray
from mmray.api import checked_job
from mmray.cli.shortcuts import study_of
from mmray.store.provenance import provenance
from tests.s3 import bucket_of

TABLE = mmray.simulate(30, 6)


def job_of(table):
    cohort = {"table": table, "id": "id", "label": "label"}
    return checked_job({"cohorts": {"c": cohort}, "models": "plsda"})


def assert_is_the_table(job):
    expected = job_of(TABLE)
    assert (job.cohorts["c"].samples["label"] == expected.cohorts["c"].samples["label"]).all()
    np.testing.assert_allclose(job.matrices["c"], expected.matrices["c"])


@pytest.fixture
def folder(tmp_path):
    TABLE.to_parquet(tmp_path / "by class", partition_cols=["label"])
    (tmp_path / "by class" / "_SUCCESS").touch()
    TABLE.to_csv(tmp_path / "cohort.csv", index=False)
    return tmp_path


def test_a_partitioned_folder_is_one_table(folder):
    assert_is_the_table(job_of(folder / "by class"))


def test_a_column_that_only_a_later_file_has_is_kept(tmp_path):
    TABLE[:5].drop(columns="metabolite_006").to_parquet(tmp_path / "a.parquet")
    TABLE[5:].to_parquet(tmp_path / "b.parquet")
    [task] = job_of(tmp_path).tasks.values()
    assert len(task.y) == 30 and "metabolite_006" in task.columns.names


def test_a_file_or_a_folder_on_s3_is_read_and_its_address_recorded(folder, monkeypatch):
    with bucket_of(folder, monkeypatch):
        for address in ("s3://bucket/cohort.csv", "s3://bucket/by class"):
            assert_is_the_table(job := job_of(address))
            record = provenance(job)
            assert record["study"]["cohorts"]["c"]["table"][0]["path"] == address
            assert list(record["inputs"]["c"]) == [address]
        study, _ = study_of([type(folder)("s3://bucket/cohort.csv")], label="label")
        assert len(checked_job(study).cohorts["cohort"].samples) == 30
        with pytest.raises(mmray.InputError, match=r"nothing at s3://bucket/other\.csv"):
            job_of("s3://bucket/other.csv")


def test_what_is_no_table_is_refused(tmp_path):
    with pytest.raises(mmray.InputError, match="folder without Parquet files"):
        job_of(tmp_path)
    (tmp_path / "a.parquet").write_text("id,label")
    with pytest.raises(mmray.InputError, match="cannot be read"):
        job_of(tmp_path)
    with pytest.raises(mmray.InputError, match="set its key in AWS's variables"):
        job_of("s3://name:key@bucket/cohort.csv")
