"""Train the matrix factorization, and the weighted sum that a catalog of ids is scored by."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import ABSENT, few, unit
from garmrec.catalog import records
from garmrec.mf.network import SIGNALS
from garmrec.training import loop
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

#: With fewer valid rows than this, the history's weights are fitted on some training rows.
_LEAST_VALID = 20
_NEWTON_STEPS = 8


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
    tops = _who_wore(users, top_places, (user_count, len(data.worn["top"])))
    bottoms = _who_wore(users, bottom_places, (user_count, len(data.worn["bottom"])))
    rng = np.random.default_rng(data.settings.seed)
    factors = _spectral_factors(sparse.hstack([bottoms, tops], "csr"), factor_count, rng)
    mf.users.data[:] = torch.from_numpy(factors)
    bottom_factors, bottom_bias = mf.bottoms.data.split([factor_count, 1], 1)
    bottom_factors[:] = torch.from_numpy(unit(bottoms.T @ factors))
    bottom_bias[:, 0] = 0.15 * torch.from_numpy(bottoms.sum(0)).log1p()
    return tops, bottoms


def _who_wore(users: np.ndarray, items: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 where a user wore an item."""
    counts = sparse.csr_array((np.ones(len(users), np.float32), (users, items)), shape)
    counts.data[:] = 1
    return counts


def _spectral_factors(worn: sparse.csr_array, factors: int, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors from the leading eigenvectors of the users' overlap with one another.

    A user's overlap with themselves is left out: it is large, and says nothing about taste.
    """
    by_user = sparse.diags_array(worn.sum(1).clip(1) ** -0.5)
    by_item = sparse.diags_array(worn.sum(0).clip(1) ** -0.25)
    scaled = (by_user @ worn @ by_item).astype(np.float32)
    own, transposed = scaled.power(2).sum(1)[:, None], scaled.T.tocsr()

    def overlap(vectors: np.ndarray) -> np.ndarray:
        return scaled @ (transposed @ vectors) - own * vectors

    basis = rng.standard_normal((worn.shape[0], factors + 8), np.float32)
    for _ in range(6):
        basis = np.linalg.qr(overlap(basis))[0]
    power, axes = np.linalg.eigh(basis.T @ overlap(basis))
    vectors = (basis @ axes * np.sqrt(np.abs(power)))[:, ::-1][:, :factors]
    return unit(np.pad(vectors, ((0, 0), (0, factors - vectors.shape[1]))))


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


def fit_history(data: TrainingData, session: Session, key: str) -> list[Point]:
    """The weights are fitted on valid rows while the signals know only the training rows."""
    model = data.model.cpu()
    trained_mf = model.stored("mf")
    learned, held = data.train, data.valid
    if len(held) < _LEAST_VALID:
        learned, held = np.delete(data.train, np.s_[::8]), data.train[::8]
    worn = _remember(data, learned)
    gaps = _gaps(data, records.having(held, "user"), worn)
    model.history.weights, points = _ranking_weights(gaps)
    _remember(data, data.used)
    model.restore("mf", trained_mf)
    return points


def _gaps(data: TrainingData, outfits: np.ndarray, worn: Tensor) -> Tensor:
    """For each outfit, the signals of its own bottom less those of a random one."""
    model, users = data.model, torch.tensor(outfits["user"].tolist(), dtype=torch.long)
    tops = torch.from_numpy(data.known_tops.rows(outfits["top"]))

    def signals(bottoms: np.ndarray) -> Tensor:
        known = torch.from_numpy(data.known.rows(bottoms))
        tastes = model.mf.tastes()[users]
        return model.history.signals(
            users, tops, known, tastes=tastes, factors=model.mf.bottoms, worn=worn
        )

    rng = np.random.default_rng(data.settings.seed)
    negatives = rng.choice(data.catalog.rows("bottom"), len(outfits))
    return (signals(outfits["bottom"]) - signals(negatives)).double()


def _ranking_weights(gaps: Tensor) -> tuple[Tensor, list[Point]]:
    """Newton's method on the ranking loss, with a unit Gaussian prior."""
    weights = torch.zeros(len(SIGNALS), dtype=torch.double)
    points: list[Point] = []
    for step in range(1, _NEWTON_STEPS + 1):
        wrong = (-gaps @ weights).sigmoid()
        curvature = (gaps.T * wrong * (1 - wrong)) @ gaps + torch.eye(len(SIGNALS))
        weights += torch.linalg.solve(curvature, gaps.T @ wrong - weights)
        margins = gaps @ weights
        loss = F.softplus(-margins).mean().nan_to_num()
        auc = (margins.sign().mean().nan_to_num() + 1) / 2
        points.append({"name": "loss", "x": step, "y": float(loss)})
        points.append({"name": "valid AUC", "x": step, "y": float(auc)})
    return weights.float(), points


def _remember(data: TrainingData, outfits: np.ndarray) -> Tensor:
    """Point the factors and counts at these outfits, and return how often each bottom was worn."""
    history, bottom_count = data.model.history, len(data.worn["bottom"])
    tops, bottoms = start(data, outfits)
    factors = data.model.mf.users.numpy()
    wears = records.distinct(outfits, "top", "bottom", "user")
    personal = records.having(wears, "user")
    keys = personal["user"] * bottom_count + data.known.rows(personal["bottom"])
    pairs, times = np.unique(keys, return_counts=True)
    history.pairs, history.times = torch.from_numpy(pairs), torch.from_numpy(times).float()
    history.wearers = torch.from_numpy(bottoms.sum(0))
    history.agreement = torch.from_numpy(np.linalg.norm(bottoms.T @ factors, axis=1))
    history.tops = torch.from_numpy(unit(tops.T @ factors))
    return torch.from_numpy(np.bincount(data.known.rows(wears["bottom"]), minlength=bottom_count))
