"""The process that carries out a run: python -m garmrec.jobs.worker RUN"""

import os
import shutil
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock

from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import failures, placement, snapshots, team
from garmrec.progress import Progress, silent
from garmrec.workspace import atomic, catalogs, runs
from garmrec.workspace.runs import Run
lazy from garmrec.jobs import work


def execute(run: Run, echo: Progress = silent) -> Run:
    """Wait for the device, do the work, and record how it ended."""
    try:
        with FileLock(run.worker_lock):
            with reserve(run):
                while _someone_is_ahead(run):
                    echo(f"Waiting for the run before on {run.where}", 0, 1)
                    time.sleep(0.3)
                runs.update(run.id, state="running", stage="Starting")
                _carry_out(run, echo)
            return finish(run)
    except KeyboardInterrupt:
        runs.update(run.id, state="cancelled", seconds_left=None, pid=None)
        raise
    except Exception as error:
        runs.update(
            run.id, state="failed", error=failures.explain(error), seconds_left=None, pid=None
        )
        with suppress(OSError), (run.folder / "log.txt").open("a", encoding="utf-8") as log:
            traceback.print_exc(file=log)
        raise GarmrecError(failures.explain(error)) from error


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
            run.id, state="done", stage="", error="", progress=1.0, seconds_left=None, pid=None
        )
        if not run.sweep and (run.activate or _is_first_model(done)):
            runs.activate(run.id)
        for passing in ("stages", snapshots.FOLDER):
            shutil.rmtree(run.folder / passing, ignore_errors=True)
    return done


def _carry_out(run: Run, echo: Progress) -> None:
    if run.processes > 1 and not placement.under_torchrun():
        team.carry_out(run, steps.unfinished(run) if run.sweep else [], echo)
        return
    work.carry_out(run, echo)


def _is_first_model(run: Run) -> bool:
    """Whether the catalog has no model on show, or no other model of its present data."""
    catalog = catalogs.by_uid(run.catalog)
    current = [
        other.id
        for other in runs.listed(catalog)
        if other.has_model and runs.is_current(other, catalog)
    ]
    return runs.active_id(catalog) is None or current == [run.id]


def _devices(run: Run) -> set[str]:
    if run.device == "cuda":
        return {f"cuda:{number}" for number in range(run.processes)}
    return {run.device}


def _someone_is_ahead(run: Run) -> bool:
    """Only this machine's runs count. One on Slurm has no process here."""
    return any(
        other.live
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
