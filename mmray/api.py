"""Running a study from Python."""

from pathlib import Path

from mmray.design.job import Job, prepare
from mmray.results import Results
from mmray.runtime.datasets import collected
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
    """Run a study, and write its tables, report and final model to a folder.

    Parameters
    ----------
    study : path or dict
        A study file, or a dictionary of the same shape, whose tables may be DataFrames or Ray
        datasets.
    out : path
        The folder for the results. Only the cells that it lacks are computed.
    cpus : int, optional
        How many of this machine's cores to use. By default all.
    address : str, optional
        A Ray cluster to run on.
    store : path or str, optional
        A folder or an `s3://` address for the finished cells. By default inside `out`.

    Returns
    -------
    Results
        Cells that failed are listed in its `failures`.

    Raises
    ------
    InputError
        Before any work, if the study or its data cannot be used.

    Examples
    --------
    >>> cohort = {"table": mmray.simulate(), "id": "id", "label": "label"}  # doctest: +SKIP
    >>> mmray.run({"cohorts": {"simulated": cohort}}, "results").summary  # doctest: +SKIP
    """
    job = checked_job(study)
    with Session(job, out, cpus=cpus, address=address, store=store) as session:
        session.evaluate([job.series])
        results = session.finish()
        session.write_outputs(results, final=bool(job.study.final))
    return results


def checked_job(study: StudySource) -> Job:
    """Return the study read, checked and planned. Nothing is fitted, and Ray is not started."""
    loaded = load_study(collected(study))
    job = prepare(loaded)
    if "analyses" in loaded.given:  # Their modules are slow to load, and a protocol's are sound.
        from mmray.analysis.registry import in_order

        in_order(job.study.all_analyses)
    return job
