"""Several processes under torchrun. The first owns the run; the others only compute."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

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
    """The run's device or, under torchrun, this process's own GPU."""
    chosen = torch.device(devices.resolve(wanted))
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    return chosen


@contextmanager
def joined(wanted: str) -> Iterator[None]:
    """Be one of torchrun's processes."""
    on_gpu = devices.resolve(wanted).startswith("cuda")
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if on_gpu else "gloo", timeout=timedelta(hours=24)
    )
    try:
        device(wanted)
        yield
    finally:
        distributed.destroy_process_group()


def from_first(value: str) -> str:
    """The first process's value, in every process."""
    box = [value]
    distributed.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]
