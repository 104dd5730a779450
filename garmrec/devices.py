"""The devices that work, and the arithmetic that is fastest on each.

torch counts a GPU even if its driver or its age keeps it from running, so each is tried with a
small computation. A process that has used a GPU holds memory there until it ends. So only one
that is about to train tries a GPU itself, and any other asks `python -m garmrec.devices`.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import psutil
import torch

from garmrec import gpu_faults
from garmrec.errors import GarmrecError

CPU = torch.device("cpu")
#: How long what was found in another process is relied on, and how long that process may take.
_FRESH_SECONDS, _TRIAL_SECONDS = 300, 120
_asking = threading.Lock()


@dataclass(frozen=True)
class Device:
    """A device as a person chooses it."""

    id: str
    name: str
    free_bytes: int = 0
    #: Why it cannot be used; empty if it can.
    problem: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} · {self.free_bytes / 1024**3:.0f} GB free"


class Choice(NamedTuple):
    """The device for a run."""

    id: str
    #: Why `auto` took the CPU on a machine that has a GPU; otherwise empty.
    note: str = ""


def listed(*, here: bool = False) -> list[Device]:
    """Every device, working or not, in the order that `auto` prefers.

    Args:
        here: Try the GPUs in this process, which then holds some memory on each.
    """
    gpus = [_tried(gpu, here) for gpu in _gpu_ids()]
    return [
        *gpus,
        Device("cpu", f"CPU, {os.process_cpu_count()} cores", psutil.virtual_memory().available),
    ]


def choose(wanted: str, *, here: bool = False) -> Choice:
    """Turn auto, cpu, cuda, cuda:N or mps into a device that works.

    Args:
        wanted: `auto` takes the first GPU that works, or else the CPU. Any other is refused if
            it does not work.
        here: Try GPUs in this process, because it is the one that will compute.
    """
    if wanted == "cpu":
        return Choice(wanted)
    gpus, wanted = _gpu_ids(), _of_this_process(wanted)
    if wanted == "auto":
        problems = []
        for gpu in gpus:
            if not (problem := _tried(gpu, here).problem):
                return Choice(gpu)
            problems.append(f"{gpu} cannot be used. {problem}")
        if not gpus and shutil.which("nvidia-smi"):
            problems.append(why_no_gpu())
        return Choice("cpu", f"The CPU was taken. {problems[0]}" if problems else "")
    chosen = "cuda:0" if wanted == "cuda" else wanted
    if chosen not in gpus:
        raise GarmrecError(
            f"There is no device {wanted!r} on this machine; it has: {', '.join([*gpus, 'cpu'])}. "
            "Use --device auto, or run `garmrec doctor`."
        )
    if problem := _tried(chosen, here).problem:
        raise GarmrecError(f"The device {chosen} cannot be used. {problem}")
    return Choice(chosen)


def resolve(wanted: str) -> str:
    """The id of the device that this process is to compute on."""
    return choose(wanted, here=True).id


def why_no_gpu() -> str:
    """What keeps torch from counting any GPU."""
    if sys.platform == "darwin":
        return "torch finds no Apple GPU. It needs Apple silicon and a recent macOS."
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        return _problem(error)
    return "torch finds no GPU."


def takes_threads(device: torch.device) -> bool:
    """Whether several threads may use it. On an Apple GPU, that aborts the process."""
    return device.type != "mps"


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it; elsewhere it is emulated, and slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # ATEN_CPU_CAPABILITY may keep torch from instructions that the CPU has.
        is_allowed = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = is_allowed and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    """Autocast to `fast_dtype`, or a context that does nothing."""
    on = fast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type if on else "cpu", torch.bfloat16, enabled=on)


def _gpu_ids() -> list[str]:
    """Counting takes no memory on any of them."""
    ids = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return ids + ["mps"] * torch.backends.mps.is_available()


def _of_this_process(wanted: str) -> str:
    """Under torchrun each process has a GPU of its own, and none may fall back by itself."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return wanted
    wants_cuda = wanted.startswith("cuda") or (wanted == "auto" and torch.cuda.is_available())
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if wants_cuda else wanted


def _tried(gpu: str, here: bool) -> Device:
    if here:
        return _tried_here(gpu)
    with _asking:
        found = _tried_apart(int(time.monotonic() // _FRESH_SECONDS))
    return found.get(gpu) or Device(gpu, "GPU", problem="A small trial on it crashed or hung.")


def _tried_here(gpu: str) -> Device:
    name = "Apple GPU" if gpu == "mps" else "GPU"
    try:
        with warnings.catch_warnings(action="ignore"):  # the problem is told in its place
            if gpu != "mps":
                name = torch.cuda.get_device_name(gpu)
            _compute_on(gpu)
        is_shared = gpu == "mps"
        free = psutil.virtual_memory().available if is_shared else torch.cuda.mem_get_info(gpu)[0]
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        # A run that asks for a busy GPU waits for its turn.
        return Device(gpu, name, problem="" if gpu_faults.is_busy(error) else _problem(error))
    return Device(gpu, name, free)


def _compute_on(gpu: str) -> None:
    """One of torch's own kernels and a matrix product. Reading the result waits for both."""
    ones = torch.ones(8, 8, device=gpu)
    (ones @ ones).sum().item()


@lru_cache(1)
def _tried_apart(period: int) -> dict[str, Device]:
    """The GPUs by id, as a passing process finds them. A new `period` asks again."""
    package_root = str(Path(__file__).resolve().parent.parent)
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_root]))
    try:
        printed = subprocess.run(
            [sys.executable, "-P", "-m", "garmrec.devices"],
            capture_output=True,
            env=os.environ | {"PYTHONPATH": path},
            timeout=_TRIAL_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired as hung:
        printed = hung.stdout or b""
    found = []
    for line in printed.splitlines():
        with suppress(ValueError, TypeError):  # a driver may print lines of its own
            found.append(Device(**json.loads(line)))
    return {device.id: device for device in found}


def _problem(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return gpu_faults.cause(error) or f"torch says: {first_line}"


if __name__ == "__main__":
    for gpu_id in _gpu_ids():
        print(json.dumps(asdict(_tried_here(gpu_id))), flush=True)
