"""The devices that exist, and the arithmetic that is fastest on each."""

import os
import sys
from dataclasses import dataclass
from functools import cache

import psutil
import torch

from garmrec.errors import GarmrecError

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Device:
    """A device as a person chooses it."""

    id: str
    name: str
    free_bytes: int

    @property
    def label(self) -> str:
        return f"{self.name} · {self.free_bytes / 1024**3:.0f} GB free"


def available() -> list[Device]:
    """Every device, the one that `auto` takes first."""
    found = [
        Device(f"cuda:{i}", torch.cuda.get_device_name(i), torch.cuda.mem_get_info(i)[0])
        for i in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    free = psutil.virtual_memory().available
    if sys.platform == "darwin" and torch.backends.mps.is_available():
        found.append(Device("mps", "Apple GPU", free))
    return [*found, Device("cpu", f"CPU, {os.cpu_count()} cores", free)]


def resolve(wanted: str) -> str:
    """Turn auto, cpu, cuda, cuda:N or mps into the id of a device that exists."""
    if wanted == "cpu":
        return wanted
    ids = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        ids.append("mps")
    ids.append("cpu")
    chosen = {"auto": ids[0], "cuda": "cuda:0"}.get(wanted, wanted)
    if chosen not in ids:
        raise GarmrecError(
            f"There is no device {wanted!r} on this machine; it has: {', '.join(ids)}. "
            "Use --device auto, or check the GPU driver and that torch was built for it."
        )
    return chosen


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it; elsewhere it is emulated, and slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    """Autocast to `fast_dtype`, or a context that does nothing."""
    on = fast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type if on else "cpu", torch.bfloat16, enabled=on)
