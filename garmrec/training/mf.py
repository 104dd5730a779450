"""Train the matrix factorization."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import few, unit
from garmrec.training import loop, spectral
from garmrec.training.data import BOTTOM, TOP, USER, TrainingData
from garmrec.training.session import Point, Session

Batch = tuple[Tensor, Tensor, Tensor]


class MFTask(loop.Task):
    """Is this bottom the user's, or another of the batch? Popularity so stays out of taste."""

    part, label = "mf", "Learning tastes (MF)"

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data, data.settings.mf)
        self.mf, self.streams = data.model.mf, data.warm()

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        return np.unique(outfits[:, [USER, BOTTOM, TOP]], axis=0)  # nobody's outfits are negatives

    def batch(self, examples: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        known = self.data.known[examples[:, 1]]
        if rng:  # half go by their photo alone, as a bottom that nobody has worn must
            known = np.where(rng.random(len(known)) < 0.5, -1, known)
        return (
            self.data.tensor(examples[:, 0]),
            self.data.tensor(known),
            self.data.items(examples[:, 1]).features,
        )

    def forward(self, batch: Batch, done: float) -> Tensor:
        users, known, features = batch
        noisy = features + 0.2 * torch.randn_like(features)
        logits = self.mf(users.clamp(min=0), self.mf.describe(known, noisy)).float()
        each = F.softplus(-logits.diagonal()) + (F.softplus(logits) + 5e-3 * logits.square()).mean(
            1
        )
        return (each * (users >= 0)).mean()

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        users, known, features = self.batch(few(examples, 2048))
        logits = self.mf(users.clamp(min=0), self.mf.describe(known, features))
        others = (users[:, None] != users) & (users[:, None] >= 0)
        wins = (logits.diagonal()[:, None] - logits).sign()[others]
        return {"valid AUC": float((wins.mean() + 1) / 2)} if len(wins) else {}


def start(data: TrainingData, outfits: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Set the id factors in closed form: a bottom points where its wearers do.

    Returns who wore which tops and which bottoms.
    """
    mf, outfits = data.model.mf, outfits[outfits[:, USER] >= 0]
    users = outfits[:, USER]
    tops = spectral.wears(
        users, np.searchsorted(data.tops, outfits[:, TOP]), (len(mf.users), len(data.tops))
    )
    bottoms = spectral.wears(
        users, data.known[outfits[:, BOTTOM]], (len(mf.users), len(data.bottoms))
    )
    rng = np.random.default_rng(data.settings.seed)
    factors = spectral.user_factors(sparse.hstack([bottoms, tops], "csr"), mf.users.shape[1], rng)
    mf.users.data[:] = torch.from_numpy(factors)
    mf.bottoms.data[:, :-1] = torch.from_numpy(unit(bottoms.T @ factors))
    mf.bottoms.data[:, -1] = 0.15 * torch.from_numpy(bottoms.sum(0)).log1p()
    return tops, bottoms


def train(data: TrainingData, session: Session, key: str) -> list[Point]:
    if not data.facts.has_photos:
        start(data, data.used)
        return []
    if len(data.facts.users) > 2 * data.settings.mf.factors:
        start(data, data.train)
    return loop.fit(MFTask(data), session, key)
