"""The life cycle of every run: start, follow, cancel, resume and delete."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import psutil

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import cluster, data_sets, placement, processes, requests, snapshots, worker
from garmrec.jobs.placement import Resources
from garmrec.progress import Progress, silent
from garmrec.slurm import SlurmError
from garmrec.workspace import atomic, catalogs, runs
from garmrec.workspace.runs import Run
lazy from garmrec.jobs import distributed
lazy from garmrec.training.session import Callback


def start(run: Run, *, here: bool = False) -> Run:
    """Queue a run on Slurm or in a process of its own or, with `here`, claim it for this process.

    While the same request is queued or running on the same data, that run is returned instead.
    """
    with atomic.lock("records"):
        catalog = catalogs.by_uid(run.catalog)
        for other in runs.listed(catalog):
            if other.live and _serves(other, run) and runs.is_current(other, catalog):
                return other
        try:
            return _own(run, here)
        except SlurmError:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise


def get(request: Run) -> Run:
    """Start a run that has an origin, unless one can be followed or resumed, or is done."""
    assert request.origin
    origin = request.origin
    with atomic.lock("records"):
        earlier, catalog = data_sets.unfinished(origin.data_set), data_sets.existing(origin)
        if earlier and earlier.origin:
            had = replace(earlier.origin, catalog=data_sets.catalog_name(earlier))
            if had == origin and _serves(earlier, request):
                return earlier if earlier.live else resume(earlier.id)
            if earlier.live:
                raise GarmrecError(
                    f"garmrec is getting {origin.data_set} already, with other options. Wait for "
                    f"that, or stop it: garmrec cancel {origin.data_set}"
                )
            if had.source != origin.source:
                data_sets.discard_download(origin.data_set)
        _forget_origins(origin.data_set)
        if catalog is None:
            return _own(request, here=False)
        if models := runs.current_models(catalog):
            return models[0]
        for other in runs.listed(catalog):  # such as one that the Train page started
            if _serves(other, request) and runs.is_current(other, catalog):
                adopted = runs.update(other.id, origin=origin)
                return adopted if other.live else resume(other.id)
        requests.require_outfits(catalog)
        return _own(replace(request, catalog=catalog.uid), here=False)


def resume(run_id: str, *, here: bool = False, resources: Resources | None = None) -> Run:
    """Queue a failed or cancelled run again. It goes on from its last epoch, on its own data.

    A run on Slurm goes there again, with whatever `resources` asks for otherwise.
    """
    earlier = _resumable(run_id)
    job = placement.changed(earlier, resources or Resources())
    if earlier.slurm:  # outside the lock, which that job may need in order to end
        cluster.withdraw(earlier.slurm.in_queue(earlier.folder))
    with atomic.lock("records"):
        run = _resumable(run_id)
        if run.sweep:
            steps.forget_outdated(run)
        return _own(replace(run, state="queued", error="", queued=time.time(), slurm=job), here)


def cancel(run_id: str) -> Run:
    """End the run's Slurm job, or its process and all that it started."""
    with atomic.lock("records"):
        run = runs.get(run_id)
        if not run.live:
            raise GarmrecError(f"The run {run_id} is {run.state}, so there is nothing to cancel.")
        if process := run.process():
            processes.kill_family(process)
        elif atomic.is_locked(run.worker_lock):
            raise GarmrecError(
                f"The run {run_id} is on another machine that shares this workspace. Cancel it "
                "there."
            )
        cancelled = runs.update(run_id, state="cancelled", seconds_left=None, pid=None)
    if run.slurm:
        with suppress(SlurmError):  # a job that misses this ends when it reads its record
            cluster.withdraw(run.slurm.in_queue(run.folder))
    deadline = time.monotonic() + 4
    while run.process() and time.monotonic() < deadline:
        time.sleep(0.02)
    return cancelled


def wait(run_id: str, progress: Progress = silent) -> Run:
    """Follow a run to its end, and raise its error if it did not finish."""
    while (run := runs.get(run_id)).live:
        progress(run.activity, run.progress, run.total)
        time.sleep(0.2)
    with atomic.lock("records"):  # the worker holds it until the run is on show and tidied up
        run = runs.get(run_id)
    if run.state != "done":
        raise GarmrecError(run.error or f"The run {run_id} was cancelled.")
    return run


def follow(run_id: str, progress: Progress = silent) -> Run:
    """As `wait`, but Ctrl-C cancels the run."""
    try:
        return wait(run_id, progress)
    except KeyboardInterrupt:
        cancel(run_id)
        raise


def run_here(claim: Callable[[], Run], device: str, echo: Progress) -> Run | None:
    """Carry out a run in this very process, as the command line does unless told to detach.

    `claim` records the run. Under torchrun only the first process calls it, and has a result.
    """
    if not placement.under_torchrun():
        run = claim()
        return worker.execute(run, echo) if run.pid == os.getpid() else wait(run.id, echo)
    distributed.join(device)
    try:
        if distributed.rank() == 0:
            run = claim()
            distributed.from_first(run.id)
            return worker.execute(run, echo)
        worker.train(runs.get(distributed.from_first("")), Callback())
        return None
    finally:
        distributed.leave()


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


def _resumable(run_id: str) -> Run:
    run = runs.get(run_id)
    if run.live or run.state == "done":
        raise GarmrecError(f"The run {run_id} is {run.state}, so there is nothing to resume.")
    return run


def _forget_origins(data_set: str) -> None:
    """A stopped run that has its catalog stays, as a plain training."""
    for run in runs.listed():
        if run.origin and run.origin.data_set == data_set:
            if run.catalog:
                runs.update(run.id, origin=None)
            else:
                delete(run.id)


def _serves(run: Run, request: Run) -> bool:
    """Whether the run does all that is requested."""
    return _work(run) == _work(request) and (run.name == request.name or not request.has_own_name)


def _work(run: Run) -> tuple:
    return (
        run.settings,
        run.device,
        run.processes,
        run.slurm and run.slurm.unsubmitted(),
        run.sweep,
        run.split,
        run.seeds,
        run.models,
        run.base,
        run.activate,
    )


def _own(run: Run, here: bool) -> Run:
    if run.catalog:
        run = replace(run, fingerprint=snapshots.take(run).fingerprint)
    run.folder.mkdir(parents=True, exist_ok=True)
    if run.slurm:
        return runs.save(replace(run, slurm=cluster.submit(run, run.slurm)))
    # The worker waits for the records lock, so it finds its record written.
    pid = os.getpid() if here else processes.spawn("garmrec.jobs.worker", run.id, run.log)
    return runs.save(replace(run, pid=pid, process_birth=runs.birth(psutil.Process(pid))))
