"""Start a run's processes, one for each GPU, and watch over them. Nothing here loads torch."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from garmrec.errors import GarmrecError
from garmrec.jobs import processes
from garmrec.progress import Progress, silent
from garmrec.workspace import formats, runs
from garmrec.workspace.runs import Run

_LOOK_SECONDS = 1.0


@dataclass(frozen=True)
class Orders:
    """What all members of a team are told. It lies in a folder that is theirs alone."""

    run: str
    #: The numbers of the sweep's steps that the members share out.
    steps: list[int]
    #: The process that started them. They end when it does.
    leader_pid: int
    leader_birth: float


def orders_file(folder: Path) -> Path:
    return folder / "orders.json"


def failure_file(folder: Path) -> Path:
    """The first member that fails says why. The others then fail only because it has gone."""
    return folder / "failure.txt"


def carry_out(
    run: Run,
    steps: list[int],
    echo: Progress = silent,
    should_stop: Callable[[], bool] = lambda: False,
) -> bool:
    """Train together, or do these steps of a sweep side by side. If one fails, all are ended.

    Returns:
        True if the work is done, and False if `should_stop` ended it.
    """
    size = min(run.processes, len(steps)) if run.sweep else run.processes
    members: list[psutil.Popen] = []
    with tempfile.TemporaryDirectory(prefix="garmrec-") as name:
        folder = Path(name)
        orders = Orders(run.id, steps, os.getpid(), runs.birth(psutil.Process()))
        formats.write(orders_file(folder), asdict(orders))
        try:
            for rank in range(size):
                members.append(_start(run, folder, rank, size))
            while not _have_finished(members, folder):
                if should_stop():
                    return False
                record = runs.as_stored(run.id)
                echo(run.name, record.progress, 1)
                time.sleep(_LOOK_SECONDS)
            return True
        finally:
            for member in members:
                processes.kill_family(member)
                member.wait()


def _start(run: Run, folder: Path, rank: int, size: int) -> psutil.Popen:
    """A member finds its place in the same variables as under torchrun."""
    defaults = {"OMP_NUM_THREADS": str(max(1, _cores() // size))}
    if sys.platform == "linux":  # all are on this machine, so nothing need listen to the network
        defaults["GLOO_SOCKET_IFNAME"] = "lo"
    place = {"RANK": str(rank), "LOCAL_RANK": str(rank), "WORLD_SIZE": str(size)}
    with (run.folder / "log.txt").open("ab") as log:
        return psutil.Popen(
            [sys.executable, "-P", "-m", "garmrec.jobs.team_member", str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=defaults | processes.environment() | place,
        )


def _have_finished(members: list[psutil.Popen], folder: Path) -> bool:
    codes = [member.poll() for member in members]
    if any(code is not None and code < 0 for code in codes):
        raise GarmrecError(runs.KILLED)
    if any(codes):
        said = failure_file(folder)
        cause = said.read_text(encoding="utf-8") if said.exists() else ""
        raise GarmrecError(cause or "One of the run's processes failed. Its log has more.")
    return None not in codes


def _cores() -> int:
    if given := os.environ.get("SLURM_CPUS_PER_TASK"):
        return int(given)
    return psutil.cpu_count(logical=False) or 1
