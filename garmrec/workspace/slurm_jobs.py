"""What a run asked of Slurm, and how its job stands."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from garmrec.errors import GarmrecError
from garmrec.slurm import durations, queue, wording
from garmrec.slurm.programs import SlurmError
from garmrec.workspace import formats

if TYPE_CHECKING:
    from garmrec.workspace.runs import Run

#: In a run's folder: its batch scripts, what submitit hands to the nodes, and how jobs ended.
FOLDER = "slurm"


@dataclass(frozen=True)
class SlurmJob:
    """A run's job. For a sweep it is a job array, and each task gets all that is asked for."""

    partition: str
    minutes: int
    #: For each of the run's processes.
    cpus: int
    #: Slurm's id, and the `queue.identity` of who submitted it. Both are empty until then.
    id: str = ""
    owner: str = ""
    #: Why the job waits, in Slurm's word. It is filled in when the record is read.
    reason: str = ""
    #: Why Slurm could not be asked, so that the run's state is the last one that it wrote.
    problem: str = ""

    @property
    def summary(self) -> str:
        limit = durations.written(self.minutes)
        return f"Slurm job {self.id}, partition {self.partition}, time limit {limit}"

    def unsubmitted(self) -> SlurmJob:
        """What was asked for, and no more."""
        return SlurmJob(self.partition, self.minutes, self.cpus)


def in_queue(run: Run) -> queue.Job:
    """The run's job as Slurm lists it. Its name has nothing that a user typed."""
    return queue.Job(run.slurm.id if run.slurm else "", f"garmrec-{run.id}")


def as_slurm_has_it(run: Run, job: SlurmJob) -> Run:
    """A record that says queued or running, with the state that its job really has."""
    last_states = _noted_ending(run)
    if last_states is None:
        try:
            tasks = queue.recent(in_queue(run), job.owner, news=(run.state, run.error))
        except SlurmError as error:
            return replace(run, slurm=replace(job, problem=str(error)))
        if going := [task for task in tasks if not task.has_ended]:
            return _going(run, job, going)
        last_states = sorted({task.state for task in tasks})
        with suppress(OSError):  # Slurm soon forgets, and need not be asked again
            formats.write(_ending_file(run), {"states": last_states})
    if not run.error and set(last_states) - {"COMPLETED"} == {"CANCELLED"}:
        return replace(run, state="cancelled", seconds_left=None)
    cause = wording.ending(last_states, run.error)
    return replace(run, state="failed", error=cause, seconds_left=None)


def forget_ending(run: Run) -> None:
    """The job runs, so any ending was that of an earlier attempt with the same id."""
    _ending_file(run).unlink(missing_ok=True)


def _going(run: Run, job: SlurmJob, tasks: list[queue.Task]) -> Run:
    if not any(task.is_on_a_node for task in tasks):
        waiting = replace(job, reason=wording.reason(tasks[0]))
        return replace(run, state="queued", seconds_left=None, slurm=waiting)
    if run.state == "queued" and any(task.state == "RUNNING" for task in tasks):
        return replace(run, state="running", stage="Starting")
    return run


def _noted_ending(run: Run) -> list[str] | None:
    with suppress(OSError, GarmrecError, KeyError):
        return list(formats.read(_ending_file(run))["states"])
    return None


def _ending_file(run: Run) -> Path:
    return run.folder / FOLDER / f"{in_queue(run).id}_ending.json"
