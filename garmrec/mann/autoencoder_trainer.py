"""Train the autoencoder."""

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import few
from garmrec.catalog import records
from garmrec.mann.autoencoder import Targets
from garmrec.mann.declaration import AutoencoderSettings
from garmrec.model.network import Items
from garmrec.slots import Slot
from garmrec.training import loop
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

_PAIRS_AN_EPOCH = 8192
#: One bottom in so many of a batch also trains the finishing of sketches.
_FINISHED_EVERY = 4
#: Shrinking a picture costs as much as learning from it, so this many bytes of targets are kept.
_KEPT_BYTES = 256 * 1024**2

type Batch = tuple[Items, Items, Targets]


class AutoencoderTask(loop.Task):
    """Reconstruct the top and bottom of each distinct pair."""

    part, label = "autoencoder", "Learning to sketch (autoencoder)"
    epoch_limit = _PAIRS_AN_EPOCH

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data, data.settings.autoencoder)
        self.autoencoder = data.model.autoencoder
        self.streams = data.warm(pictures=True)
        self._shown = few(self.examples(data.valid if len(data.valid) else data.train), 8)
        self._kept: dict[int, Tensor] = {}
        self._kept_bytes = 0

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        return records.distinct(outfits, "top", "bottom")

    def batch(self, examples: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        tops, bottoms = examples["top"], examples["bottom"]
        finished = self._pictures(bottoms[: max(1, len(bottoms) // _FINISHED_EVERY)])
        targets = Targets(self._targets("top", tops), self._targets("bottom", bottoms), finished)
        return self.data.items(tops), self.data.items(bottoms), targets

    def forward(self, batch: Batch, done: float) -> Tensor:
        return self.autoencoder.loss(*batch)

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        return {"valid loss": float(self.autoencoder.loss(*self.batch(few(examples, 96))))}

    def after_epoch(self, epoch: int, session: Session) -> None:
        tops = self.data.items(self._shown["top"], pictures=True)
        bottoms = self.data.items(self._shown["bottom"], pictures=True)
        if epoch == 1:
            session.callback.preview(0, _as_bytes(bottoms.need_pictures()))
        coder = self.autoencoder
        drafts = coder.draft(coder.encode("top", tops), coder.encode("bottom", bottoms))
        session.callback.preview(epoch, _as_bytes(coder.finish(drafts)))

    def _pictures(self, rows: np.ndarray) -> Tensor:
        return self.data.items(rows, pictures=True).need_pictures()

    def _targets(self, slot: Slot, rows: np.ndarray) -> Tensor:
        new = [row for row in dict.fromkeys(rows.tolist()) if row not in self._kept]
        made = {}
        if new:
            targets = self.autoencoder.target(self._pictures(np.array(new)), slot).contiguous()
            made = dict(zip(new, targets, strict=True))
            if self._kept_bytes < _KEPT_BYTES:
                self._kept |= made
                self._kept_bytes += targets.nbytes
        return torch.stack([made[row] if row in made else self._kept[row] for row in rows.tolist()])


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
    return loop.fit(AutoencoderTask(data), session, key)


def plan(data: TrainingData) -> dict[str, float]:
    settings: AutoencoderSettings = data.settings.autoencoder
    per_pair = 4e-3 if settings.architecture == "paper" else 3e-4
    pairs = min(len(data.used), _PAIRS_AN_EPOCH) * settings.epochs
    return {AutoencoderTask.label: pairs * per_pair}


def _as_bytes(pictures: Tensor) -> np.ndarray:
    return (pictures * 255).byte().permute(0, 2, 3, 1).cpu().numpy()
