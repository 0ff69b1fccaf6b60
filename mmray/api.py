"""Running a study from Python."""

from pathlib import Path

from mmray.common.imports import resolve
from mmray.design.job import prepare
from mmray.results import Results
from mmray.runtime.session import Session
from mmray.study.loading import StudySource, load_study


def run(
    study: StudySource,
    out: str | Path,
    *,
    cpus: int | None = None,
    address: str | None = None,
    store: str | Path | None = None,
) -> Results:
    """Run a study file, or a dictionary of the same shape, and write its results to `out`.

    Only the cells that `out` lacks are computed. Raises `InputError` before any work if the study
    or its data cannot be used. Cells that fail are listed in `Results.failures`. `address`
    names a Ray cluster, and `store` a folder or an `s3://` address for the cells.
    """
    job = prepare(load_study(study))
    with Session(job, out, cpus=cpus, address=address, store=store) as session:
        session.evaluate([job.series])
        results = session.finish()
        session.progress.say("Writing the report")
        if job.study.final:
            resolve("mmray.final.saving.save_final")(results)
        resolve("mmray.report.write_report")(results)
    return results
