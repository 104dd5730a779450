"""Train the papers' rivals on the FHN's loop, with its epochs, noise and decay."""

import numpy as np
import torch
from torch import Tensor

from garmrec.catalog import records
from garmrec.models.rivals import RIVALS, Rival, RivalBatch, Sizes
from garmrec.rows import ABSENT
from garmrec.slots import SLOTS
from garmrec.training import loop
from garmrec.training.data import TrainingData
from garmrec.training.outfit_task import Outfits, OutfitTask
from garmrec.training.session import Session


class RivalTask(OutfitTask):
    """It trains on the slots that at least half of the outfits fill, and on those outfits."""

    part = "fhn"

    def __init__(self, data: TrainingData, method: type[Rival]) -> None:
        super().__init__(data, data.settings.fhn.model_copy(update={"batch": 256, "rate": 2e-3}))
        self.label, self.noise = f"Training {method.name}", data.settings.fhn.noise
        width, metadata = data.model.projection.width, data.metadata
        self.rival = method(Sizes(width, users=len(metadata.users), bottoms=len(metadata.bottoms)))
        self.slots = [slot for slot in SLOTS if (data.used[slot] != ABSENT).mean() >= 0.5]

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        for slot in self.slots:
            outfits = records.having(outfits, slot)
        return outfits

    def forward(self, batch: Outfits, done: float) -> Tensor:
        clean = {slot: batch.pieces[slot].features for slot in self.slots}
        noisy = {slot: own + self.noise * torch.randn_like(own) for slot, own in clean.items()}
        users = batch.users if self.rival.personal else torch.full_like(batch.users, ABSENT)
        return self.rival.loss(RivalBatch(noisy, users, batch.known))


def train(data: TrainingData, name: str, session: Session) -> Rival:
    """The rival of this name, trained and on the CPU."""
    torch.manual_seed(data.settings.seed)
    task = RivalTask(data, RIVALS[name])
    loop.fit(task, session, f"rival-{list(RIVALS).index(name)}")
    return task.rival.cpu().requires_grad_(False)
