"""Train the papers' rivals on the FHN's loop, with its epochs, noise and decay."""

import numpy as np
import torch
from torch import Tensor

from garmrec.models import rivals
from garmrec.training import loop
from garmrec.training.data import SHOES, TrainingData
from garmrec.training.outfit_task import Outfits, OutfitTask
from garmrec.training.session import Session

NAMES = ("SiameseNet", "Bi-LSTM", "CSN", "GP-BPR", "GP-BPR, no user")


class RivalTask(OutfitTask):
    """A second top is left out: none of the rivals defines one."""

    part = "fhn"

    def __init__(self, data: TrainingData, name: str) -> None:
        super().__init__(data, data.settings.fhn.model_copy(update={"batch": 256, "rate": 2e-3}))
        self.label, self.personal = f"Training {name}", name == "GP-BPR"
        width, facts = data.model.projection.width, data.facts
        plain = {"SiameseNet": rivals.SiameseNet, "Bi-LSTM": rivals.BiLSTM, "CSN": rivals.CSN}
        self.rival: rivals.Rival = (
            plain[name](width)
            if name in plain
            else rivals.GPBPR(width, len(facts.users), len(facts.bottoms))
        )
        self._shod = (data.used[:, SHOES] >= 0).mean() >= 0.5

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        return outfits[outfits[:, SHOES] >= 0] if self._shod else outfits

    def forward(self, batch: Outfits, done: float) -> Tensor:
        wanted = (batch.pieces[i] for i in ((0, 2, 3) if self._shod else (0, 2)))
        noise = self.data.settings.fhn.noise
        pieces = [
            items.features + noise * torch.randn_like(items.features) for items in wanted if items
        ]
        users = batch.users if self.personal else torch.full_like(batch.users, -1)
        return self.rival.loss(pieces, users, batch.known)


def train(data: TrainingData, name: str, session: Session) -> rivals.Rival:
    """A trained rival, on the CPU."""
    torch.manual_seed(data.settings.seed)
    task = RivalTask(data, name)
    loop.fit(task, session, "rival")
    return task.rival.cpu().requires_grad_(False)
