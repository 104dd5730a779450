"""Slurm's reasons and endings in plain words."""

from garmrec.slurm.queue import Task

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


def reason(task: Task) -> str:
    """Why a task does not run, in Slurm's word; empty if Slurm has given none yet."""
    if task.reason != "None":
        return task.reason
    return "" if task.state == "PENDING" else task.state.capitalize()


def explained(reason: str) -> str:
    """Slurm's word for a wait, with its meaning if that is known."""
    return f"{reason} ({_REASONS[reason]})" if reason in _REASONS else reason


def ending(states: list[str], own_error: str) -> str:
    """Why a job did not finish, from its tasks' last states and the error that it recorded."""
    if own_error and "OUT_OF_MEMORY" not in states:
        return own_error
    known = (words for state, words in _ENDINGS.items() if state in states)
    # A task of an array that is cancelled while it waits leaves the list at once.
    return next(known, _SILENT if "FAILED" in states else _FORGOTTEN)
