"""Several processes that train together. The first owns the run; the others only compute."""

import logging
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from multiprocessing import parent_process
from pathlib import Path

import psutil
import torch
from torch import distributed, multiprocessing

from garmrec import devices
from garmrec.errors import GarmrecError
from garmrec.jobs import processes
from garmrec.workspace import runs

#: What each process does, given its rank and a file at which it can `join` the others.
type Work = Callable[[int, Path], None]
_LOOK_SECONDS = 1.0
#: The first process that fails says why. The others then fail only because it has gone.
_FAILURE = "failure.txt"


def launch(work: Work, size: int, log: Path, should_stop: Callable[[], bool]) -> bool:
    """Do the work in so many new processes of this machine. If one ends badly, all are ended.

    This takes torch's `spawn` and not `torchrun`, which would listen on the network and would
    take over the signals that Slurm sends.

    Returns:
        True if the work is done, and False if `should_stop` ended it.
    """
    logging.getLogger("torch.multiprocessing.spawn").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="garmrec-") as name:
        folder = Path(name)
        with processes.variables(_environment(size)):
            started = multiprocessing.spawn(_member, (work, folder, log), size, join=False)
        try:
            while not _have_finished(started, folder):
                if should_stop():
                    return False
            return True
        finally:
            for member in started.processes:
                if member.is_alive():
                    processes.kill_family(psutil.Process(member.pid))
                member.join()


def world() -> int:
    """How many processes train together."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    """This process's number among them."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def device(wanted: str) -> torch.device:
    """The run's device or, if it has several, this process's own GPU."""
    chosen = torch.device(devices.resolve(wanted))
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    return chosen


def join(wanted: str, rendezvous: Path | None = None) -> None:
    """Meet the other processes: at a file that does not exist yet, or else where torchrun says."""
    on_gpu = device(wanted).type == "cuda"
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if on_gpu else "gloo",
        init_method=f"file://{rendezvous}" if rendezvous else "env://",
        rank=int(os.environ["RANK"]),
        world_size=int(os.environ["WORLD_SIZE"]),
        timeout=timedelta(hours=24),
    )


def leave() -> None:
    """Part from the other processes, if there are any."""
    if distributed.is_initialized():
        distributed.destroy_process_group()


def from_first(value: str) -> str:
    """The first process's value, in every process."""
    box = [value]
    distributed.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]


def _environment(size: int) -> dict[str, str]:
    defaults = {"OMP_NUM_THREADS": str(max(1, _cores() // size))}
    if sys.platform == "linux":  # all are on this machine, so nothing need listen to the network
        defaults["GLOO_SOCKET_IFNAME"] = "lo"
    return defaults | processes.environment() | {"WORLD_SIZE": str(size)}


def _cores() -> int:
    """Slurm either binds a job to its cores, or only says how many it has."""
    share = os.environ.get("SLURM_CPUS_PER_TASK") or psutil.cpu_count(logical=False) or 1
    return min(int(share), os.process_cpu_count() or 1)


def _have_finished(started: multiprocessing.ProcessContext, folder: Path) -> bool:
    """Wait a moment for the processes, and raise the cause if one has ended badly."""
    if any((member.exitcode or 0) < 0 for member in started.processes):
        raise GarmrecError(runs.KILLED)
    try:
        return bool(started.join(_LOOK_SECONDS, grace_period=0))
    except multiprocessing.ProcessExitedException as ended:
        cause = runs.KILLED if ended.exit_code < 0 else ""
        with suppress(OSError):
            cause = cause or (folder / _FAILURE).read_text(encoding="utf-8")
        raise GarmrecError(
            cause or "One of the run's processes failed. Its log has more."
        ) from None


def _member(rank: int, work: Work, folder: Path, log: Path) -> None:
    """A process finds its place in the same variables as under torchrun."""
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    os.environ["RANK"] = os.environ["LOCAL_RANK"] = str(rank)
    try:
        with log.open("ab") as file:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
        work(rank, folder / "rendezvous")
    except Exception as error:
        with suppress(OSError), (folder / _FAILURE).open("x", encoding="utf-8") as failure:
            failure.write(str(error))
        traceback.print_exc()
        os._exit(1)  # leaving the process group in good order would wait for the others
    leave()


def _end_with_the_parent() -> None:
    """A killed parent's run reads as failed, and may be resumed. Nothing of it may work on.

    torch's own signal for this reaches no process that is still loading, or waits for another.
    """
    if parent := parent_process():
        parent.join()
        os._exit(1)
