"""What a Slurm job does on its node, each time that it is started.

It only watches over the run's processes, so it can answer a signal at once. Every epoch is
checkpointed, so there is nothing to save then. It never records that the run has failed or was
cancelled, because only Slurm knows whether the job starts again and how its other tasks do.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import failures, team, worker
from garmrec.slurm import durations, queue
from garmrec.slurm.programs import SlurmError
from garmrec.workspace import atomic, formats, runs, slurm_jobs
from garmrec.workspace.runs import Run

#: A run fails once so many time limits in a row have passed without a new checkpoint.
_MOST_STALLS = 3


class _Signals:
    """Notes Slurm's warning of the time limit (USR2), and its order to end (TERM).

    Slurm signals every process of a job. Those started from here inherit that both are blocked.
    """

    def __init__(self) -> None:
        self._awaited = {signal.SIGUSR2, signal.SIGTERM}
        self._caught: set[int] = set()
        for number in self._awaited:  # a library's thread may take a signal that this one blocks
            signal.signal(number, lambda number, frame: self._caught.add(number))
        signal.pthread_sigmask(signal.SIG_BLOCK, self._awaited)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)  # submitit would log a warning for each

    def received(self) -> set[int]:
        return self._caught | (self._awaited & signal.sigpending())


def main(run_id: str, share: list[int]) -> None:
    """Carry out a training or, given their numbers, some steps of a sweep."""
    signals = _Signals()
    with atomic.lock("records"):
        if not _is_wanted(run_id):
            return
        run = runs.update(run_id, state="running", stage="Starting")
        slurm_jobs.forget_ending(run)
    began, last_saved = time.monotonic(), _last_saved(run)

    def should_stop() -> bool:
        return bool(signals.received()) or not _is_wanted(run_id)

    try:
        with worker.reserve(run, _task_id()):
            finished = team.carry_out(run, share, should_stop=should_stop)
        if finished:
            _finish(run)
        elif _is_wanted(run_id) and _has_to_requeue(signals.received()):
            if _has_used_its_time(run, time.monotonic() - began):
                _count_stalls(run, has_stalled=_last_saved(run) == last_saved)
            _requeue(run)
    except Exception as error:
        with atomic.lock("records"):
            if _is_wanted(run_id):
                runs.update(run_id, error=failures.explain(error))
        raise


def _task_id() -> str:
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):
        return f"{array}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    return os.environ["SLURM_JOB_ID"]


def _is_wanted(run_id: str) -> bool:
    """A job works only while the record names it, so a run never has two, whatever Slurm missed."""
    try:
        run = runs.as_stored(run_id)
    except GarmrecError:  # deleted, or its start was killed before the record was written
        return False
    return run.live and slurm_jobs.in_queue(run).id == _task_id().partition("_")[0]


def _finish(run: Run) -> None:
    """Of a sweep's tasks, the last one ends the run."""
    with atomic.lock("records"):
        if _is_wanted(run.id) and not (run.sweep and steps.unfinished(run)):
            worker.finish(run)


def _has_to_requeue(received: set[int]) -> bool:
    """It need not if Slurm has done so already, and must not after a cancel.

    Slurm sends the same order to end for a cancel, a requeue, a preemption and the time limit.
    """
    if signal.SIGTERM not in received:
        return True
    try:
        job = queue.details(_task_id())
    except SlurmError:
        return False
    if job.get("Restarts") != os.environ.get("SLURM_RESTART_COUNT", "0"):
        return False
    is_preempted = job.get("PreemptTime", "None") != "None"
    return is_preempted or job.get("Reason") == "TimeLimit" or job.get("JobState") == "RUNNING"


def _requeue(run: Run) -> None:
    print(f"The job {_task_id()} queues again, and will go on from its checkpoint.", flush=True)
    try:
        queue.requeue(_task_id())
    except SlurmError as error:
        raise SlurmError(
            f"The job was interrupted, and could not queue again. Resume the run. {error}"
        ) from error


def _has_used_its_time(run: Run, seconds: float) -> bool:
    """The warning comes up to two minutes before the limit."""
    return run.slurm is not None and seconds > 60 * (run.slurm.minutes - 3)


def _count_stalls(run: Run, *, has_stalled: bool) -> None:
    """Without this, a run whose epoch outlasts its time limit would queue for ever."""
    path, stalls = run.folder / slurm_jobs.FOLDER / f"{_task_id()}_stalls.json", 0
    with suppress(FileNotFoundError, formats.DamagedError):
        stalls = formats.read(path)["stalls"]
    stalls = stalls + 1 if has_stalled else 0
    formats.write(path, {"stalls": stalls})
    if stalls >= _MOST_STALLS and run.slurm:
        raise GarmrecError(
            f"The time limit passed {stalls} times without a new checkpoint. Give the run "
            f"longer: garmrec resume {run.id} --time {durations.written(4 * run.slurm.minutes)}"
        )


def _last_saved(run: Run) -> float:
    """When anything that the run can go on from was last written."""
    cache = workspace.home() / "cache"
    saved: list[Path] = [*cache.glob("features-*.db")]
    if run.sweep:
        saved += cache.glob(f"sweeps/{run.catalog}/*/[!.]*")
    else:
        saved += run.folder.glob("stages/[!.]*")
    times = [0.0]
    for path in saved:
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(times)
