"""Where a training runs, where it keeps finished stages, and whom it tells."""

import json
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, distributed

from garmrec.workspace import atomic

#: One measurement: `{"name": "loss", "x": epoch or pairs seen, "y": value}`.
type Point = dict[str, Any]


class Callback:
    """Is told how a training goes. This one ignores it all."""

    def plan(self, seconds: dict[str, float]) -> None:
        """The stages to come, each with a rough cost."""

    def progress(self, stage: str, done: float, total: float) -> None:
        """How far a stage has come."""

    def curves(self, part: str, points: list[Point]) -> None:
        """All that has been measured of a part so far."""

    def preview(self, epoch: int, sketches: np.ndarray) -> None:
        """A few fixed tops' sketches as RGBA bytes; for epoch 0, the real bottoms."""


@dataclass
class Session:
    """Each process of a training has one, and only the first writes or tells anything."""

    device: torch.device
    #: Finished stages and checkpoints, named by a key of all that they depend on.
    folder: Path
    callback: Callback = field(default_factory=Callback)
    checkpoints: bool = True
    rank: int = 0
    world: int = 1
    #: Whether other trainings use the folder at the same time, as a sweep's variants do.
    shared: bool = False

    def turn(self, name: str) -> AbstractContextManager[Any]:
        """Hold this while computing what others may need too. They wait, and then find it done."""
        return FileLock(self.folder / f".{name}.lock") if self.shared else nullcontext()

    def together(self) -> None:
        """Wait for the other processes."""
        if self.world > 1:
            distributed.barrier()

    def keep(self, name: str, tensors: dict[str, Tensor], notes: Any) -> None:
        """Store tensors, and notes that JSON can hold."""
        if self.rank == 0:
            plain = {key: value.detach().cpu().contiguous() for key, value in tensors.items()}
            atomic.write_bytes(self.folder / name, save(plain, {"notes": json.dumps(notes)}))

    def kept(self, name: str) -> tuple[dict[str, Tensor], Any] | None:
        """The tensors and notes that were kept under a name, unless they are missing or damaged."""
        try:
            with safe_open(self.folder / name, "pt") as file:
                names = file.keys()
                tensors = {key: file.get_tensor(key).clone() for key in names}
                return tensors, json.loads(file.metadata()["notes"])
        except OSError, SafetensorError:
            return None
