"""The process that carries out a run: python -m garmrec.jobs.worker RUN"""

import errno
import os
import shutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from garmrec import gpu_faults, parts
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import data_sets, placement, requests, snapshots
from garmrec.progress import UNKNOWN, Progress, silent
from garmrec.settings import Settings
from garmrec.workspace import atomic, catalogs, runs
from garmrec.workspace.runs import Origin, Run
lazy from garmrec.catalog.catalog import Catalog
lazy from garmrec.evaluation import headline
lazy from garmrec.evaluation.held_out import NothingHeldOutError
lazy from garmrec.evaluation.sweeps import runner
lazy from garmrec.jobs import distributed
lazy from garmrec.jobs.monitor import Monitor, SharedMonitor
lazy from garmrec.model import stored_model
lazy from garmrec.model.model import Model
lazy from garmrec.recommender import trained
lazy from garmrec.training import pipeline
lazy from garmrec.training.session import Callback, Session

_SECONDS_BETWEEN_REPORTS = 0.25


def execute(run: Run, echo: Progress = silent) -> Run:
    """Get any missing catalog, wait for the device, do the work, and record how it ended."""
    try:
        with FileLock(run.worker_lock):
            with reserve(run):
                if run.origin and not run.catalog:
                    run = _with_catalog(run, run.origin, echo)
                while _someone_is_ahead(run):
                    echo(f"Waiting for the run before on {run.where}", 0, 1)
                    time.sleep(0.3)
                runs.update(run.id, state="running", stage="Starting")
                if run.processes > 1 and not placement.under_torchrun():
                    launch(run, steps.unfinished(run) if run.sweep else [], echo)
                else:
                    carry_out(run, echo)
            return finish(run)
    except KeyboardInterrupt:
        runs.update(run.id, state="cancelled", seconds_left=None, pid=None)
        raise
    except Exception as error:
        runs.update(run.id, state="failed", error=explain(error), seconds_left=None, pid=None)
        with suppress(OSError), run.log.open("a", encoding="utf-8") as log:
            traceback.print_exc(file=log)
        raise GarmrecError(explain(error)) from error


@contextmanager
def reserve(run: Run, name: str = "") -> Iterator[None]:
    """Hold some room on the disk, and then free it, so that even a full disk can be recorded."""
    path = run.folder / f"reserve{name}"
    try:
        path.write_bytes(bytes(1 << 16))
        yield
    finally:
        path.unlink(missing_ok=True)


def finish(run: Run) -> Run:
    """Record that the work is done, put the model on show if it is due, and tidy up."""
    with atomic.lock("records"):
        done = runs.update(
            run.id,
            state="done",
            stage="",
            error="",
            progress=1.0,
            seconds_left=None,
            pid=None,
            origin=None,
        )
        if not run.sweep and (run.activate or _is_first_model(done)):
            runs.activate(run.id)
        for passing in ("stages", snapshots.FOLDER):
            shutil.rmtree(run.folder / passing, ignore_errors=True)
    return done


def carry_out(run: Run, echo: Progress = silent) -> None:
    """Train and store a model, or run a whole sweep."""
    monitor = Monitor(run, echo)
    if run.sweep:
        _sweep(run, steps.of(run), monitor)
    else:
        catalog, model = train(run, monitor)
        token = stored_model.write(model, run.folder)
        method = trained.of_model(catalog, model, run=run, token=token, progress=monitor.progress)
        with suppress(NothingHeldOutError, NoPhotosError):
            headline.measure(method, monitor.progress)
    runs.update(run.id, seconds=monitor.seconds)


def launch(
    run: Run,
    share: list[int],
    echo: Progress = silent,
    should_stop: Callable[[], bool] = lambda: False,
) -> bool:
    """In processes of their own, train together or do these steps of a sweep side by side.

    Returns:
        True if the work is done, and False if `should_stop` ended it.
    """

    def look() -> bool:
        if should_stop():
            return True
        echo(run.name, runs.as_stored(run.id).progress, 1)
        return False

    size = min(run.processes, len(share)) if run.sweep else run.processes
    if not size:  # the sweep was stopped after its last step
        return True
    return distributed.launch(partial(_take_part, run, share), size, run.log, look)


def train(run: Run, callback: Callback) -> tuple[Catalog, Model]:
    """This process's share of a training."""
    catalog, given, wanted = Catalog(snapshots.of(run)), None, list(parts.PARTS)
    if run.base:
        given, _ = stored_model.read(runs.get(run.base).folder)
        wanted = parts.of_models(run.models)
        if given.metadata.fingerprint != catalog.fingerprint:
            raise GarmrecError(requests.OTHER_DATA)
    session = Session(
        distributed.device(run.device),
        run.folder / "stages",
        callback,
        rank=distributed.rank(),
        world=distributed.world(),
    )
    return catalog, pipeline.train(
        catalog, Settings.stored(run.settings), session, parts=wanted, given=given
    )


def explain(error: BaseException) -> str:
    """What to tell the owner of a run that ended with this error."""
    return cause(error) or (
        f"The run stopped on an unexpected error ({type(error).__name__}: {error}). Its log has "
        "more."
    )


def cause(error: BaseException) -> str | None:
    """A known cause. Libraries report the same mishap under many types, so the text decides."""
    text = str(error).casefold()
    if isinstance(error, GarmrecError):
        return str(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return (
            "The device ran out of memory. Lower the batch size (fhn.batch, autoencoder.batch), "
            "close other programs, or choose another device."
        )
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if full or "disk is full" in text or "no space left" in text:
        return "The disk is full. Free some space, for example by deleting old runs, and resume."
    if fault := gpu_faults.cause(error):
        return f"{fault} The device cpu works without a GPU."
    return None


def _with_catalog(run: Run, origin: Origin, echo: Progress) -> Run:
    """Download and import the run's catalog, and then queue the run like any other."""
    due = 0.0

    def report(label: str, done: float, total: float) -> None:
        nonlocal due
        echo(label, done, total)
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            done, total = (done, UNKNOWN) if total == UNKNOWN else (done / total, 1)
            runs.update(run.id, stage=label, progress=done, total=total)

    runs.update(run.id, state="running", stage="Starting")
    catalog = data_sets.fetch(origin, report)
    requests.require_outfits(catalog)
    with atomic.lock("records"):
        return runs.update(
            run.id,
            catalog=catalog.uid,
            fingerprint=snapshots.take(replace(run, catalog=catalog.uid)).fingerprint,
            state="queued",
            queued=time.time(),
            progress=0.0,
            total=1.0,
        )


def _take_part(run: Run, share: list[int], rank: int, rendezvous: Path) -> None:
    """What one of the processes of `launch` does."""
    try:
        if run.sweep:
            every = steps.of(run)
            own = [every[number] for number in share[rank :: run.processes]]
            _sweep(run, own, SharedMonitor(run, len(every)))
            return
        if run.processes > 1:
            distributed.join(run.device, rendezvous)
        if rank == 0:
            carry_out(run)
        else:
            train(run, Callback())
    except Exception as error:
        raise GarmrecError(explain(error)) from error


def _sweep(run: Run, own: list[steps.Step], monitor: Monitor) -> None:
    runner.sweep(run, own, Catalog(snapshots.of(run)), distributed.device(run.device), monitor)


def _is_first_model(run: Run) -> bool:
    """Whether the catalog has no model on show, or no other model of its present data."""
    catalog = catalogs.by_uid(run.catalog)
    current = [other.id for other in runs.current_models(catalog)]
    return runs.active_id(catalog) is None or current == [run.id]


def _devices(run: Run) -> set[str]:
    if run.device == "cuda":
        return {f"cuda:{number}" for number in range(run.processes)}
    return {run.device}


def _someone_is_ahead(run: Run) -> bool:
    """Only this machine's runs count. One that is still getting its catalog needs no device."""
    return any(
        other.live
        and other.catalog
        and other.process()
        and _devices(other) & _devices(run)
        and (other.state == "running" or (other.queued, other.id) < (run.queued, run.id))
        for other in runs.listed()
        if other.id != run.id
    )


def main(run_id: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # browsing comes first
    with atomic.lock("records"):
        run = runs.get(run_id)
    with suppress(GarmrecError):
        execute(run)


if __name__ == "__main__":
    main(sys.argv[1])
