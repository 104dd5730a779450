"""Fit the weighted sum that a catalog of ids is scored by."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import unit
from garmrec.catalog import records
from garmrec.mf import training
from garmrec.mf.history import SIGNALS
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

_LEAST_VALID = 20
_STEPS = 8


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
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
    for step in range(1, _STEPS + 1):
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
    tops, bottoms = training.start(data, outfits)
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
