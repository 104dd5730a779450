"""What a run asked of Slurm, and how its job stands, in plain words."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.slurm import SlurmError, partitions, queue
from garmrec.workspace import formats

#: In a run's folder: its batch scripts, what submitit hands to the nodes, and how jobs ended.
FOLDER = "slurm"
_REASONS = {
    "Resources": "it waits for nodes to come free",
    "Priority": "other jobs come first",
    "BeginTime": "it may start again shortly",
    "JobHeldUser": "it is held until you release it",
    "JobHeldAdmin": "an administrator holds it",
    "PartitionDown": "the partition is down",
    "PartitionConfig": "it asks for more than the partition has",
    "PartitionTimeLimit": "its time limit is above the partition's",
}
#: The first of these that a task ended with is the cause.
_ENDINGS = {
    "OUT_OF_MEMORY": (
        "Slurm ended the job for using more memory than it was given. Resume the run with more "
        "--cpus or with SBATCH_MEM_PER_NODE set, or lower the batch size."
    ),
    "NODE_FAIL": "The job's node failed. Resume the run.",
    "BOOT_FAIL": "The job's node did not start. Resume the run.",
    "TIMEOUT": "The job reached its time limit, and could not queue again. Resume the run.",
    "PREEMPTED": "The job had to make way for another, and was not queued again. Resume the run.",
    "DEADLINE": "The job reached its deadline. Resume the run.",
}
_SILENT = (
    "The job ended without a word. Its log may say why. If that is empty, check that the "
    "cluster's nodes see the workspace and this Python under the same paths."
)
_FORGOTTEN = (
    "The job ended unfinished, and Slurm no longer says why. It or one of its tasks may have been "
    "cancelled, or a node may have failed. See the log, or resume the run."
)


@dataclass(frozen=True)
class SlurmJob:
    """A run's job. For a sweep it is a job array, and each task gets all that is asked for.

    Its methods take the run's folder, whose name is the run's id.
    """

    partition: str
    minutes: int
    #: For each of the run's processes.
    cpus: int
    #: Empty for any GPU, and for the cluster of the machine that submitted it.
    gpu_type: str = ""
    cluster: str = ""
    #: Slurm's id, and the `queue.identity` of who submitted it. Both are empty until then.
    id: str = ""
    owner: str = ""
    #: Why the job waits, in Slurm's word. It is filled in when the record is read.
    reason: str = ""
    #: Why Slurm could not be asked, so that the run's state is the last one that it wrote.
    problem: str = ""

    @property
    def summary(self) -> str:
        facts = {
            "Slurm job": self.id,
            "cluster": self.cluster,
            "partition": self.partition,
            "GPU type": self.gpu_type,
            "time limit": partitions.written(self.minutes),
        }
        return ", ".join(f"{name} {value}" for name, value in facts.items() if value)

    @property
    def waiting(self) -> str:
        """Slurm's word for the wait, with its meaning if that is known."""
        reason = f": {self.reason}" if self.reason else ""
        meaning = f" ({_REASONS[self.reason]})" if self.reason in _REASONS else ""
        return f"Queued on Slurm{reason}{meaning}"

    def unsubmitted(self) -> SlurmJob:
        """What was asked for, and no more."""
        return replace(self, id="", owner="", reason="", problem="")

    def in_queue(self, folder: Path) -> queue.Job:
        """The job as Slurm lists it. Its name has nothing that a user typed."""
        return queue.Job(self.id, f"garmrec-{folder.name}", self.cluster)

    def corrections(self, folder: Path, state: str, error: str) -> dict[str, Any]:
        """The fields that Slurm knows better than a live record with this state and error."""
        last_states = self._noted_ending(folder)
        if last_states is None:
            try:
                tasks = queue.recent(self.in_queue(folder), self.owner, news=(state, error))
            except SlurmError as problem:
                return {"slurm": replace(self, problem=str(problem))}
            if going := [task for task in tasks if not task.has_ended]:
                return self._while_going(going, state)
            last_states = sorted({task.state for task in tasks})
            with suppress(OSError):  # Slurm soon forgets, and need not be asked again
                formats.write(self._ending_file(folder), {"states": last_states})
        if not error and set(last_states) - {"COMPLETED"} == {"CANCELLED"}:
            return {"state": "cancelled", "seconds_left": None}
        return {"state": "failed", "error": _cause(last_states, error), "seconds_left": None}

    def forget_ending(self, folder: Path) -> None:
        """The job runs, so any ending was that of an earlier attempt with the same id."""
        self._ending_file(folder).unlink(missing_ok=True)

    def _while_going(self, tasks: list[queue.Task], state: str) -> dict[str, Any]:
        if not any(task.is_on_a_node for task in tasks):
            waiting = replace(self, reason=tasks[0].waits_for)
            return {"state": "queued", "seconds_left": None, "slurm": waiting}
        if state == "queued" and any(task.state == "RUNNING" for task in tasks):
            return {"state": "running", "stage": "Starting"}
        return {}

    def _noted_ending(self, folder: Path) -> list[str] | None:
        with suppress(OSError, GarmrecError, KeyError):
            return list(formats.read(self._ending_file(folder))["states"])
        return None

    def _ending_file(self, folder: Path) -> Path:
        return folder / FOLDER / f"{self.id}_ending.json"


def _cause(states: list[str], own_error: str) -> str:
    """Why a job did not finish, from its tasks' last states and the error that it recorded."""
    if own_error and "OUT_OF_MEMORY" not in states:
        return own_error
    known = (words for state, words in _ENDINGS.items() if state in states)
    # A task of an array that is cancelled while it waits leaves the list at once.
    return next(known, _SILENT if "FAILED" in states else _FORGOTTEN)
