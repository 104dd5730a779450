"""This user's jobs, from `squeue`. It lists a job for some minutes after its end, too."""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from garmrec.slurm import SlurmError, call

#: How long an answer is relied on, and how long a silent Slurm is left alone.
FRESH_SECONDS, RETRY_SECONDS = 10, 20
#: Just after a job has changed, Slurm has yet to give its reason or its ending.
_SETTLING_SHARE = 0.3
_ENDED = {
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "PREEMPTED", "OUT_OF_MEMORY"),
    *("NODE_FAIL", "BOOT_FAIL", "DEADLINE", "REVOKED"),
}
_ON_A_NODE = {"RUNNING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING"}


class Job(NamedTuple):
    """A job or a job array. Its name tells it from a later one that got the same id."""

    id: str
    name: str
    #: Empty for this machine's own.
    cluster: str = ""


class Task(NamedTuple):
    """A plain job such as `12`, or one task of an array such as `12_3`, in Slurm's words."""

    id: str
    state: str
    reason: str

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED

    @property
    def is_on_a_node(self) -> bool:
        return self.state in _ON_A_NODE

    @property
    def waits_for(self) -> str:
        """Why it does not run, in Slurm's word; empty if Slurm has given none yet."""
        if self.reason != "None":
            return self.reason
        return "" if self.state == "PENDING" else self.state.capitalize()


class _Listing:
    """The last answer of `squeue`, which serves all of a cluster's jobs and all threads."""

    def __init__(self, cluster: str) -> None:
        self.cluster = cluster
        self.lock = threading.Lock()
        self.tasks: dict[Job, list[Task]] = {}
        self.problem = ""
        self.expires = float("-inf")
        #: What each job's asker knew when they last asked.
        self.news: dict[Job, Hashable] = {}

    def predates(self, job: Job, news: Hashable) -> bool:
        if job in self.news:
            return self.news[job] != news
        return job not in self.tasks

    def refresh(self, lifetime: float) -> None:
        try:
            self.tasks, self.problem = _ask(self.cluster), ""
        except SlurmError as error:
            self.problem = str(error)
        self.expires = time.monotonic() + (RETRY_SECONDS if self.problem else lifetime)

    def retry_in_background(self) -> None:
        """A Slurm that is down takes ten seconds to say so, and no page is to wait for that."""
        self.expires = float("inf")
        threading.Thread(target=self.refresh, args=(FRESH_SECONDS,), daemon=True).start()


_listings: dict[str, _Listing] = {}


def recent(job: Job, owner: str, news: Hashable) -> list[Task]:
    """The job's tasks, as of some seconds ago. There are none if Slurm has forgotten it.

    Args:
        job: The job.
        owner: The `identity` of who submitted it. Another user or cluster may not see the job.
        news: What else is known of the job. When that changes, Slurm is asked again at once.

    Raises:
        SlurmError: Nothing can be said of the job just now.
    """
    listing = _listings.setdefault(job.cluster, _Listing(job.cluster))
    with listing.lock:
        has_expired = time.monotonic() >= listing.expires
        if problem := listing.problem:
            if has_expired:
                listing.retry_in_background()
            raise SlurmError(problem)
        if listing.predates(job, news):
            listing.refresh(FRESH_SECONDS * _SETTLING_SHARE)
        elif has_expired:
            listing.refresh(FRESH_SECONDS)
        if listing.problem:
            raise SlurmError(listing.problem)
        listing.news[job] = news
        if owner != identity(job.cluster):
            raise SlurmError("The job belongs to another user or another cluster.")
        return listing.tasks.get(job, [])


def present(job: Job) -> list[Task]:
    """The job's tasks as they are now."""
    return _ask(job.cluster).get(job, [])


def details(task_id: str) -> dict[str, str]:
    """What `scontrol` shows of a task, such as its `JobState`, `Restarts` and `PreemptTime`."""
    return dict(re.findall(r"(\w+)=(\S*)", call("scontrol", "show", "job", task_id)))


@cache
def identity(cluster: str) -> str:
    """This user on that cluster, or else on this machine's own."""
    if not cluster:
        found = re.search(r"^ClusterName\s*=\s*(\S+)", call("scontrol", "show", "config"), re.M)
        cluster = found[1] if found else ""
    return f"{os.getuid()}@{cluster}"


def cancel(job: Job) -> None:
    """End all tasks of the job."""
    call("scancel", f"--name={job.name}", job.id, cluster=job.cluster)


def requeue(task_id: str) -> None:
    """End a task, and put it back in the queue under the same id."""
    call("scontrol", "requeue", task_id)


def _ask(cluster: str) -> dict[Job, list[Task]]:
    identity(cluster)  # so that it is known whenever there is an answer
    printed = call(
        "squeue",
        *("--noheader", "--all", "--array", "--states=all"),
        f"--user={os.getuid()}",
        "--format=%i|%j|%T|%r",
        cluster=cluster,
    )
    found = defaultdict(list)
    for line in printed.splitlines():
        with suppress(ValueError):  # another program's job may have any name
            task_id, name, state, reason = line.strip().split("|", 3)
            found[Job(task_id.partition("_")[0], name, cluster)].append(
                Task(task_id, state, reason)
            )
    return dict(found)
