"""Several processes that train together. The first owns the run; the others only compute."""

import os
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

from garmrec import devices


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
