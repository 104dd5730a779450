"""The process that carries out a run: python -m garmrec.jobs.worker RUN"""

import os
import shutil
import sys
import time
import traceback
from contextlib import suppress

from garmrec.errors import GarmrecError
from garmrec.jobs import failures, snapshots
from garmrec.progress import Progress, silent
from garmrec.store import atomic, catalogs, runs
from garmrec.store.runs import Run


def execute(run: Run, echo: Progress = silent) -> Run:
    """Wait for the device, do the work, and record how it ended."""
    reserve = run.folder / "reserve"
    try:
        reserve.write_bytes(bytes(1 << 16))  # room to record a failure on a full disk
        while _someone_is_ahead(run):
            echo(f"Waiting for the run before on {run.device}", 0, 1)
            time.sleep(0.3)
        runs.update(run.id, state="running", stage="Starting")
        from garmrec.jobs import work

        seconds = work.carry_out(run, echo)
        reserve.unlink()
        with atomic.lock("records"):
            done = runs.update(
                run.id,
                state="done",
                stage="",
                progress=1.0,
                seconds_left=None,
                seconds=seconds,
                pid=None,
            )
            if not run.sweep and (run.activate or _is_first_model(done)):
                runs.activate(run.id)
            for passing in ("stages", snapshots.FOLDER):
                shutil.rmtree(run.folder / passing, ignore_errors=True)
        return done
    except KeyboardInterrupt:
        runs.update(run.id, state="cancelled", seconds_left=None, pid=None)
        raise
    except Exception as error:
        reserve.unlink(missing_ok=True)
        runs.update(
            run.id, state="failed", error=failures.explain(error), seconds_left=None, pid=None
        )
        with suppress(OSError), (run.folder / "log.txt").open("a", encoding="utf-8") as log:
            traceback.print_exc(file=log)
        raise GarmrecError(failures.explain(error)) from error


def _is_first_model(run: Run) -> bool:
    """Whether the catalog has no model on show, or no other model of its present data."""
    catalog = catalogs.by_uid(run.catalog)
    current = [
        other.id
        for other in runs.listed(catalog)
        if other.has_model and runs.is_current(other, catalog)
    ]
    return runs.active_id(catalog) is None or current == [run.id]


def _someone_is_ahead(run: Run) -> bool:
    return any(
        other.live
        and other.device == run.device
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
