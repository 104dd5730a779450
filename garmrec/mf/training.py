"""Train the matrix factorization."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import ABSENT, few, unit
from garmrec.catalog import records
from garmrec.mf import spectral
from garmrec.training import loop
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session


class Wears(NamedTuple):
    """A batch: users, and the bottom that each wore, by its place and by its features."""

    users: Tensor
    known: Tensor
    features: Tensor


class MFTask(loop.Task):
    """Is this bottom the user's, or another of the batch? Popularity so stays out of taste."""

    part, label = "mf", "Learning tastes (MF)"

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data, data.settings.mf)
        self.mf, self.streams = data.model.mf, data.warm()

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        """Outfits without a user stay, as negatives."""
        return records.distinct(outfits, "user", "bottom", "top")

    def batch(self, examples: np.ndarray, rng: np.random.Generator | None = None) -> Wears:
        data = self.data
        known = data.known.rows(examples["bottom"])
        if rng:  # half go by their photo alone, as a bottom that nobody has worn must
            known = np.where(rng.random(len(known)) < 0.5, ABSENT, known)
        features = data.items(examples["bottom"]).features
        return Wears(data.tensor(examples["user"]), data.tensor(known), features)

    def forward(self, batch: Wears, done: float) -> Tensor:
        noisy = batch.features + 0.2 * torch.randn_like(batch.features)
        logits = self._logits(batch._replace(features=noisy)).float()
        own = F.softplus(-logits.diagonal())
        others = (F.softplus(logits) + 5e-3 * logits.square()).mean(1)
        return ((own + others) * (batch.users != ABSENT)).mean()

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        batch = self.batch(few(examples, 2048))
        logits, users = self._logits(batch), batch.users[:, None]
        others = (users != batch.users) & (users != ABSENT)
        wins = (logits.diagonal()[:, None] - logits).sign()[others]
        return {"valid AUC": float((wins.mean() + 1) / 2)} if len(wins) else {}

    def _logits(self, batch: Wears) -> Tensor:
        """Of each user for each bottom. The rows of absent users mean nothing."""
        return self.mf(batch.users.clamp(min=0), self.mf.describe(batch.known, batch.features))


def start(data: TrainingData, outfits: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Set the id factors in closed form: a bottom points where its wearers do.

    Returns who wore which tops and which bottoms.
    """
    mf, outfits = data.model.mf, records.having(outfits, "user")
    users, (user_count, factor_count) = outfits["user"], mf.users.shape
    top_places = data.known_tops.rows(outfits["top"])
    bottom_places = data.known.rows(outfits["bottom"])
    tops = spectral.wears(users, top_places, (user_count, len(data.worn["top"])))
    bottoms = spectral.wears(users, bottom_places, (user_count, len(data.worn["bottom"])))
    rng = np.random.default_rng(data.settings.seed)
    factors = spectral.user_factors(sparse.hstack([bottoms, tops], "csr"), factor_count, rng)
    mf.users.data[:] = torch.from_numpy(factors)
    bottom_factors, bottom_bias = mf.bottoms.data.split([factor_count, 1], 1)
    bottom_factors[:] = torch.from_numpy(unit(bottoms.T @ factors))
    bottom_bias[:, 0] = 0.15 * torch.from_numpy(bottoms.sum(0)).log1p()
    return tops, bottoms


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Learn factors from ids and photos. With enough users, the closed form is the start."""
    if len(data.metadata.users) > 2 * data.settings.mf.factors:
        start(data, data.train)
    return loop.fit(MFTask(data), session, key)


def fit_on_ids(data: TrainingData, session: Session, key: str) -> None:
    """Without photos, the closed form is all there is."""
    start(data, data.used)


def plan(data: TrainingData) -> dict[str, float]:
    return {MFTask.label: len(data.used) * data.settings.mf.epochs * 2e-5}
