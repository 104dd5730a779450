"""Start, cancel, resume and delete runs. Nothing here loads torch."""

import os
import time
from contextlib import suppress
from dataclasses import replace

import psutil

from garmrec.errors import GarmrecError
from garmrec.jobs import processes, snapshots
from garmrec.progress import Progress, silent
from garmrec.store import atomic, catalogs, runs, workspace
from garmrec.store.runs import Run


def start(run: Run, *, here: bool = False) -> Run:
    """Queue a run in a process of its own or, with `here`, claim it for this process.

    While the same request is queued or running on the same data, that run is returned instead.
    """
    with atomic.lock("records"):
        catalog = catalogs.by_uid(run.catalog)
        for other in runs.listed(catalog):
            if other.live and _request(other) == _request(run) and runs.is_current(other, catalog):
                return other
        return _own(run, here)


def resume(run_id: str, *, here: bool = False) -> Run:
    """Queue a failed or cancelled run again. It goes on from its last epoch, on its own data."""
    with atomic.lock("records"):
        run = runs.get(run_id)
        if run.live or run.state == "done":
            raise GarmrecError(f"The run {run_id} is {run.state}, so there is nothing to resume.")
        return _own(replace(run, state="queued", error="", queued=time.time()), here)


def cancel(run_id: str) -> Run:
    """End the run's process and all that it started."""
    with atomic.lock("records"):
        run = runs.get(run_id)
        if not run.live:
            raise GarmrecError(f"The run {run_id} is {run.state}, so there is nothing to cancel.")
        if process := run.process():
            processes.kill_family(process)
        cancelled = runs.update(run_id, state="cancelled", seconds_left=None, pid=None)
    deadline = time.monotonic() + 4
    while run.process() and time.monotonic() < deadline:
        time.sleep(0.02)
    return cancelled


def wait(run_id: str, progress: Progress = silent) -> Run:
    """Follow a run to its end, and raise its error if it did not finish."""
    while (run := runs.get(run_id)).live:
        progress(run.name, run.progress, 1)
        time.sleep(0.2)
    with atomic.lock("records"):  # the worker holds it until the run is on show and tidied up
        run = runs.get(run_id)
    if run.state != "done":
        raise GarmrecError(run.error or f"The run {run_id} was cancelled.")
    return run


def rename(run_id: str, name: str) -> None:
    """Give a run another name."""
    runs.update(run_id, name=runs.checked_name(name))


def delete(run_id: str) -> None:
    """Remove a run that has ended, with its caches."""
    with atomic.lock("records"):
        run = runs.get(run_id)
        if run.shipped or run.live:
            raise GarmrecError(
                "That run ships with the sample." if run.shipped else "Cancel the run first."
            )
        atomic.remove_folder(run.folder)
    for path in (workspace.home() / "cache").glob(f"*/{run_id}-*"):
        with suppress(OSError):  # a cache that stays behind does no harm
            path.unlink()


def _request(run: Run) -> tuple:
    return (
        run.settings,
        run.device,
        run.sweep,
        run.split,
        run.seeds,
        run.models,
        run.base,
        run.activate,
    )


def _own(run: Run, here: bool) -> Run:
    run = replace(run, fingerprint=snapshots.take(run).fingerprint)
    run.folder.mkdir(parents=True, exist_ok=True)
    pid = os.getpid() if here else _spawn(run)
    return runs.save(replace(run, pid=pid, process_birth=runs.birth(psutil.Process(pid))))


def _spawn(run: Run) -> int:
    """The worker waits for the records lock, so it finds its record written."""
    return processes.spawn("garmrec.jobs.worker", run.id, run.folder / "log.txt")
