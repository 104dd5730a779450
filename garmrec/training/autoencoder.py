"""Train the autoencoder."""

import numpy as np
from torch import Tensor

from garmrec.arrays import few
from garmrec.catalog import records
from garmrec.models.inputs import Items
from garmrec.parts.sections import AutoencoderSettings
from garmrec.training import loop
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

_PAIRS_AN_EPOCH = 8192


class AutoencoderTask(loop.Task):
    """Reconstruct the top and bottom of each distinct pair."""

    part, label = "autoencoder", "Learning to sketch (autoencoder)"
    epoch_limit = _PAIRS_AN_EPOCH

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data, data.settings.autoencoder)
        self.autoencoder = data.model.autoencoder
        self.streams = data.warm(pictures=True)
        self._shown = few(self.examples(data.valid if len(data.valid) else data.train), 8)

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        return records.distinct(outfits, "top", "bottom")

    def batch(
        self, examples: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Items, Items]:
        tops = self.data.items(examples["top"], pictures=True)
        bottoms = self.data.items(examples["bottom"], pictures=True)
        return tops, bottoms

    def forward(self, batch: tuple[Items, Items], done: float) -> Tensor:
        return self.autoencoder.loss(*batch)

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        return {"valid loss": float(self.autoencoder.loss(*self.batch(few(examples, 96))))}

    def after_epoch(self, epoch: int, session: Session) -> None:
        tops, bottoms = self.batch(self._shown)
        if epoch == 1:
            session.callback.preview(0, _as_bytes(bottoms.need_pictures()))
        coder = self.autoencoder
        drafts = coder.draft(coder.encode("top", tops), coder.encode("bottom", bottoms))
        session.callback.preview(epoch, _as_bytes(coder.finish(drafts)))


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
    return loop.fit(AutoencoderTask(data), session, key)


def plan(data: TrainingData) -> dict[str, float]:
    settings: AutoencoderSettings = data.settings.autoencoder
    per_pair = 4e-3 if settings.architecture == "paper" else 5e-4
    pairs = min(len(data.used), _PAIRS_AN_EPOCH) * settings.epochs
    return {AutoencoderTask.label: pairs * per_pair}


def _as_bytes(pictures: Tensor) -> np.ndarray:
    return (pictures * 255).byte().permute(0, 2, 3, 1).cpu().numpy()
