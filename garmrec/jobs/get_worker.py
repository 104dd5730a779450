"""The process that gets a data set: python -m garmrec.jobs.get_worker NAME

Each step is left out if its result is there, which is all that resuming takes.
"""

import shutil
import sys
import time
import traceback
from contextlib import suppress

from garmrec.catalog import archives, downloads, sources, web
from garmrec.catalog.importers.options import Choices
from garmrec.errors import GarmrecError
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.jobs import control, getting, requests, worker
from garmrec.jobs.getting import Job
from garmrec.progress import Progress
from garmrec.workspace import atomic, catalogs, runs

_STEPS = 3
_SECONDS_BETWEEN_REPORTS = 0.25


def main(name: str) -> None:
    job = getting.update(name)
    try:
        if job.catalog not in catalogs.names():
            if getting.is_address(job.source):
                _download(job)
            _import(job)
        shutil.rmtree(job.download.parent, ignore_errors=True)
        if not getting.is_trained(job.catalog):
            _train(job)
        getting.update(name, state="done", pid=None)
    except Exception as error:
        getting.update(name, state="failed", error=worker.explain(error), pid=None)
        traceback.print_exc()


def _download(job: Job) -> None:
    if job.downloaded and job.download.exists():
        return
    getting.update(job.data_set, downloaded=False)
    room = archives.Room(archives.MAX_GIGABYTES, job.folder)
    try:
        with sources.writing():
            downloads.download(job.source, job.download, room, _reporter(job, 1))
    except web.WebError as error:
        raise GarmrecError(f"The download failed. {error} {_ways_on(job)}") from error
    if not archives.is_archive(job.download):
        job.download.unlink()
        raise GarmrecError(f"The address does not give an archive. {_ways_on(job)}")
    getting.update(job.data_set, downloaded=True)


def _import(job: Job) -> None:
    downloaded = getting.is_address(job.source)
    source, choices = job.download if downloaded else job.source, Choices(job.data_set)
    try:
        with catalog_jobs.staged(source, choices, _reporter(job, 2)) as contents:
            catalog_jobs.store(contents, catalog_jobs.Target(job.catalog))
    except archives.DamagedArchiveError as error:
        if not downloaded:
            raise
        # Where a server states no size, a cut connection looks like the end of the file.
        job.download.unlink()
        raise GarmrecError(f"The download is cut off or damaged. {_ways_on(job)}") from error
    except GarmrecError:
        getting.update(job.data_set, downloaded=False)  # the server may have a better file by then
        raise


def _train(job: Job) -> None:
    manifest, report = catalogs.manifest(job.catalog), _reporter(job, 3)
    current = {run.id: run for run in runs.listed(manifest) if runs.is_current(run, manifest)}
    report("Starting to train", 0, 1)
    wanted = requests.training(
        job.catalog, preset=job.preset, changes=job.changes, device=job.device
    )
    with atomic.lock("records"):  # a cancel finds either no run, or the run in the job's record
        run = current.get(job.run) or control.start(wanted)
        with suppress(GarmrecError):  # it needs no resuming if it is running
            control.resume(run.id)
        getting.update(job.data_set, run=run.id)
    control.wait(run.id, lambda _, done, total: report("Training", done, total))


def _reporter(job: Job, number: int) -> Progress:
    due = 0.0

    def report(label: str, done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            step = f"{label} (step {number} of {_STEPS})"
            getting.update(job.data_set, step=step, done=done, total=total)

    return report


def _ways_on(job: Job) -> str:
    return (
        "Try again to go on. If the link is dead, get a copy of the archive elsewhere and run: "
        f"garmrec get {job.data_set} --from PATH"
    )


if __name__ == "__main__":
    main(sys.argv[1])
