"""Send a run to Slurm through submitit, and take it back."""

import io
import os
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import replace
from typing import Any

lazy import submitit
lazy from submitit.core.utils import FailedJobError, FailedSubmissionError

from garmrec import workspace
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import placement, processes, slurm_task
from garmrec.slurm import partitions, programs, queue
from garmrec.slurm.programs import SlurmError
from garmrec.workspace import runs, slurm_jobs
from garmrec.workspace.runs import Run
from garmrec.workspace.slurm_jobs import SlurmJob

_LEAVING_SECONDS = 8
#: sbatch prefers these to its script. Others, such as SBATCH_ACCOUNT, are the user's to set.
_OVERRIDING = {
    f"SBATCH_{name}"
    for name in ("PARTITION", "TIMELIMIT", "JOB_NAME", "SIGNAL", "OUTPUT", "ERROR", "OPEN_MODE")
    + ("ARRAY_INX", "GPUS", "GPUS_PER_NODE", "NO_REQUEUE", "WAIT")
}


def submit(run: Run, job: SlurmJob) -> SlurmJob:
    """Queue the job, and return it with its id. The caller holds the lock on records.

    The job takes that lock first of all, so it finds its record written.
    """
    if set(str(workspace.home())) & set("%\\\n"):
        raise SlurmError(
            "Slurm cannot write to a workspace whose path has a %, a backslash or a line break. "
            "Set GARMREC_HOME to another folder."
        )
    owner, shares = queue.identity(), _shares(run)
    executor = submitit.SlurmExecutor(run.folder / slurm_jobs.FOLDER)
    executor.update_parameters(**_parameters(run, job))
    try:
        with _own_environment(), redirect_stderr(io.StringIO()):  # submitit prints what it raises
            tasks = executor.map_array(slurm_task.main, [run.id] * len(shares), shares)
    except (FailedJobError, FailedSubmissionError) as error:
        raise SlurmError(_refusal(run, job, str(error))) from error
    placement.remember(run, job)
    return replace(job.unsubmitted(), id=tasks[0].job_id.partition("_")[0], owner=owner)


def withdraw(run: Run) -> None:
    """Cancel the run's job, and wait a little for it to leave its node.

    Raises:
        SlurmError: Slurm did not answer, or the job is still there.
    """
    job, deadline = slurm_jobs.in_queue(run), time.monotonic() + _LEAVING_SECONDS
    if not _is_going(job):
        return
    with suppress(SlurmError):  # it may have ended just now
        queue.cancel(job)
    while _is_going(job):
        if time.monotonic() > deadline:
            raise SlurmError(f"Slurm is still ending the job {job.id}. Try again in a moment.")
        time.sleep(0.5)


def _is_going(job: queue.Job) -> bool:
    return not all(task.has_ended for task in queue.present(job))


def _shares(run: Run) -> list[list[int]]:
    """For each task, the steps of the sweep that it does: one for each of its processes."""
    left = steps.unfinished(run) if run.sweep else []
    starts = range(0, len(left), run.processes)
    return [left[start : start + run.processes] for start in starts] or [[]]


def _parameters(run: Run, job: SlurmJob) -> dict[str, Any]:
    """One task on one node, which starts the run's processes itself."""
    cpus = min(job.cpus * run.processes, partitions.named(job.partition).cpus)
    log = str(run.folder / "log.txt")
    variables = processes.workspace_variables() | {"PYTHONSAFEPATH": "1"}
    return {
        "job_name": slurm_jobs.in_queue(run).name,
        "partition": job.partition,
        "time": job.minutes,
        "ntasks_per_node": 1,
        "cpus_per_task": cpus,
        "gpus_per_node": run.processes if run.device == "cuda" else None,
        # Nothing has to be saved at the warning, and Slurm may send it up to a minute early.
        "signal_delay_s": min(60, 5 * job.minutes),
        "wckey": None,  # a cluster that checks these does not know submitit's own
        "stderr_to_stdout": True,
        "additional_parameters": {"requeue": True, "output": log},
        "setup": [f"export {name}={shlex.quote(value)}" for name, value in variables.items()],
        "srun_args": [f"--output={log}", "--open-mode=append", f"--cpus-per-task={cpus}"],
    }


@contextmanager
def _own_environment() -> Iterator[None]:
    """Keep from sbatch what overrides the script, or describes a job that this process is in."""
    names = _OVERRIDING & set(os.environ)
    if "SLURM_JOB_ID" in os.environ:
        of_the_job = {name for name in os.environ if name.startswith(("SLURM_", "SRUN_"))}
        names |= of_the_job - {"SLURM_CONF", "SLURM_CONF_SERVER"}
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _refusal(run: Run, job: SlurmJob, printed: str) -> str:
    said = f"Slurm refused the job: {programs.complaint(printed)}"
    most = partitions.named(job.partition).gpus
    if run.device != "cuda" or run.processes <= most:
        return said
    return (
        f"The run asks for {runs.gpus_in_words(run.processes)}, and the nodes of the partition "
        f"{job.partition} have {f'up to {most}' if most else 'none'}. Choose another partition or "
        f"fewer GPUs; 0 takes the CPU. {said}"
    )
