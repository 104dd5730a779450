"""A run's job on Slurm: submitting it, withdrawing it, and what its tasks do on their nodes."""

import io
import os
import shlex
import signal
import time
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import submitit
lazy from submitit.core.utils import FailedJobError, FailedSubmissionError

from garmrec import slurm, workspace
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import placement, processes, worker
from garmrec.slurm import SlurmError, partitions, queue
from garmrec.workspace import atomic, formats, runs, slurm_jobs
from garmrec.workspace.runs import Run
from garmrec.workspace.slurm_jobs import SlurmJob

#: A run fails once so many time limits in a row have passed without a new checkpoint.
_MOST_STALLS = 3
_LEAVING_SECONDS = 8
#: sbatch prefers these to its script. Others, such as SBATCH_ACCOUNT, are the user's to set.
_OVERRIDING = {
    f"SBATCH_{name}"
    for name in ("PARTITION", "TIMELIMIT", "JOB_NAME", "SIGNAL", "OUTPUT", "ERROR", "OPEN_MODE")
    + ("ARRAY_INX", "GPUS", "GPUS_PER_NODE", "NO_REQUEUE", "WAIT")
} | set(slurm.CLUSTER_VARIABLES)


def submit(run: Run, job: SlurmJob) -> SlurmJob:
    """Queue the job, and return it with its id. The caller holds the lock on records.

    The job takes that lock first of all, so it finds its record written.
    """
    if set(str(workspace.home())) & set("%\\\n"):
        raise SlurmError(
            "Slurm cannot write to a workspace whose path has a %, a backslash or a line break. "
            "Set GARMREC_HOME to another folder."
        )
    owner, shares = queue.identity(job.cluster), _shares(run)
    executor = submitit.SlurmExecutor(run.folder / slurm_jobs.FOLDER)
    executor.update_parameters(**_parameters(run, job))
    try:
        # submitit prints what it raises.
        with (
            processes.variables(dict.fromkeys(_hidden_variables())),
            redirect_stderr(io.StringIO()),
        ):
            tasks = executor.map_array(task, [run.id] * len(shares), shares)
    except (FailedJobError, FailedSubmissionError) as error:
        raise SlurmError(_refusal(run, job, str(error))) from error
    placement.remember(run, job)
    return replace(job.unsubmitted(), id=tasks[0].job_id.partition("_")[0], owner=owner)


def withdraw(job: queue.Job) -> None:
    """Cancel a job, and wait a little for it to leave its node.

    Raises:
        SlurmError: Slurm did not answer, or the job is still there.
    """
    deadline = time.monotonic() + _LEAVING_SECONDS
    if not _is_going(job):
        return
    with suppress(SlurmError):  # it may have ended just now
        queue.cancel(job)
    while _is_going(job):
        if time.monotonic() > deadline:
            raise SlurmError(f"Slurm is still ending the job {job.id}. Try again in a moment.")
        time.sleep(0.5)


def task(run_id: str, share: list[int]) -> None:
    """On a node, carry out a training or, given their numbers, some steps of a sweep.

    It only watches over the run's processes, so it can answer a signal at once. Every epoch is
    checkpointed, so there is nothing to save then. It never records that the run has failed or was
    cancelled, because only Slurm knows whether the job starts again and how its other tasks do.
    """
    signals = _Signals()
    with atomic.lock("records"):
        if not _is_wanted(run_id):
            return
        run = runs.update(run_id, state="running", stage="Starting")
        assert run.slurm
        run.slurm.forget_ending(run.folder)
        minutes = run.slurm.minutes
    began, last_saved = time.monotonic(), _last_saved(run)

    def should_stop() -> bool:
        return bool(signals.received()) or not _is_wanted(run_id)

    try:
        with worker.reserve(run, _task_id()):
            finished = worker.launch(run, share, should_stop=should_stop)
        if finished:
            _finish(run)
        elif _is_wanted(run_id) and _has_to_requeue(signals.received()):
            # The warning comes up to two minutes before the limit.
            if time.monotonic() - began > 60 * (minutes - 3):
                _count_stalls(run, minutes, has_stalled=_last_saved(run) == last_saved)
            _requeue()
    except Exception as error:
        with atomic.lock("records"):
            if _is_wanted(run_id):
                runs.update(run_id, error=worker.explain(error))
        raise


def _is_going(job: queue.Job) -> bool:
    return not all(one.has_ended for one in queue.present(job))


def _shares(run: Run) -> list[list[int]]:
    """For each task, the steps of the sweep that it does: one for each of its processes."""
    left = steps.unfinished(run) if run.sweep else []
    starts = range(0, len(left), run.processes)
    return [left[start : start + run.processes] for start in starts] or [[]]


def _parameters(run: Run, job: SlurmJob) -> dict[str, Any]:
    """One task on one node, which starts the run's processes itself."""
    cpus = min(job.cpus * run.processes, partitions.named(job.partition, job.cluster).cpus)
    log = str(run.log)
    variables = processes.workspace_variables() | {"PYTHONSAFEPATH": "1"}
    gpus = f"{job.gpu_type}:{run.processes}" if job.gpu_type else run.processes
    clusters = {"clusters": job.cluster} if job.cluster else {}
    return {
        "job_name": job.in_queue(run.folder).name,
        "partition": job.partition,
        "time": job.minutes,
        "ntasks_per_node": 1,
        "cpus_per_task": cpus,
        "gpus_per_node": gpus if run.device == "cuda" else None,
        # Nothing has to be saved at the warning, and Slurm may send it up to a minute early.
        "signal_delay_s": min(60, 5 * job.minutes),
        "wckey": None,  # a cluster that checks these does not know submitit's own
        "stderr_to_stdout": True,
        "additional_parameters": {"requeue": True, "output": log, **clusters},
        "setup": [f"export {name}={shlex.quote(value)}" for name, value in variables.items()],
        "srun_args": [
            f"--output={log}",
            "--open-mode=append",
            f"--cpus-per-task={cpus}",
            "--export=ALL",  # under SBATCH_EXPORT=NONE, srun would drop the script's variables
        ],
    }


def _hidden_variables() -> set[str]:
    """Those that would override the script, or describe a job that this process is in."""
    if "SLURM_JOB_ID" not in os.environ:
        return _OVERRIDING
    of_the_job = {name for name in os.environ if name.startswith(("SLURM_", "SRUN_"))}
    return _OVERRIDING | (of_the_job - {"SLURM_CONF", "SLURM_CONF_SERVER"})


def _refusal(run: Run, job: SlurmJob, printed: str) -> str:
    said = f"Slurm refused the job: {slurm.complaint(printed)}"
    most = partitions.named(job.partition, job.cluster).gpus
    if run.device != "cuda" or run.processes <= most:
        return said
    return (
        f"The run asks for {runs.gpus_in_words(run.processes)}, and the nodes of the partition "
        f"{job.partition} have {f'up to {most}' if most else 'none'}. Choose another partition or "
        f"fewer GPUs; 0 takes the CPU. {said}"
    )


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
    return run.live and run.slurm is not None and run.slurm.id == _task_id().partition("_")[0]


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


def _requeue() -> None:
    print(f"The job {_task_id()} queues again, and will go on from its checkpoint.", flush=True)
    try:
        queue.requeue(_task_id())
    except SlurmError as error:
        raise SlurmError(
            f"The job was interrupted, and could not queue again. Resume the run. {error}"
        ) from error


def _count_stalls(run: Run, minutes: int, *, has_stalled: bool) -> None:
    """Without this, a run whose epoch outlasts its time limit would queue for ever."""
    path, stalls = run.folder / slurm_jobs.FOLDER / f"{_task_id()}_stalls.json", 0
    with suppress(FileNotFoundError, formats.DamagedError):
        stalls = formats.read(path)["stalls"]
    stalls = stalls + 1 if has_stalled else 0
    formats.write(path, {"stalls": stalls})
    if stalls >= _MOST_STALLS:
        raise GarmrecError(
            f"The time limit passed {stalls} times without a new checkpoint. Give the run "
            f"longer: garmrec resume {run.id} --time {partitions.written(4 * minutes)}"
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
