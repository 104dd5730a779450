"""Train the autoencoder."""

import numpy as np
from torch import Tensor

from garmrec.arrays import few
from garmrec.models.inputs import Items
from garmrec.training import loop
from garmrec.training.data import BOTTOM, TOP, TrainingData
from garmrec.training.session import Point, Session


class AutoencoderTask(loop.Task):
    """Reconstruct the top and bottom of each distinct pair."""

    part, label = "autoencoder", "Learning to sketch (autoencoder)"
    epoch_limit = 8192

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data, data.settings.autoencoder)
        self.autoencoder = data.model.autoencoder
        self.streams = data.warm(pictures=True)
        self._shown = few(self.examples(data.valid if len(data.valid) else data.train), 8)

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        return np.unique(outfits[:, [TOP, BOTTOM]], axis=0)

    def batch(
        self, examples: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Items, Items]:
        return self.data.items(examples[:, 0], pictures=True), self.data.items(
            examples[:, 1], pictures=True
        )

    def forward(self, batch: tuple[Items, Items], done: float) -> Tensor:
        return self.autoencoder.loss(*batch)

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        return {"valid loss": float(self.autoencoder.loss(*self.batch(few(examples, 96))))}

    def after_epoch(self, epoch: int, session: Session) -> None:
        tops, bottoms = self.batch(self._shown)
        coder = self.autoencoder
        sketches = coder.finish(coder.draft(coder.encode(0, tops), coder.encode(1, bottoms)))
        for number, pictures in ((0, bottoms.need_pictures()), (epoch, sketches))[epoch > 1 :]:
            session.watcher.preview(
                number, (pictures * 255).byte().permute(0, 2, 3, 1).cpu().numpy()
            )


def train(data: TrainingData, session: Session, key: str) -> list[Point]:
    return loop.fit(AutoencoderTask(data), session, key)
