"""Fit the blend that a catalog of ids is scored by."""

import numpy as np
import torch
from torch.nn import functional as F

from garmrec.arrays import unit
from garmrec.models.history import SIGNALS
from garmrec.training import mf
from garmrec.training.data import BOTTOM, TOP, USER, TrainingData
from garmrec.training.session import Point, Session


def train(data: TrainingData, session: Session, key: str) -> list[Point]:
    """The weights are fitted on valid rows while the signals know only the training rows."""
    model, history = data.model, data.model.history
    kept = model.stored("mf")
    learn, judge = data.train, data.valid
    if len(judge) < 20:
        learn, judge = np.delete(data.train, np.s_[::8], 0), data.train[::8]
    model.cpu()
    worn = _remember(data, learn)
    judge = judge[judge[:, USER] >= 0]
    rivals = np.random.default_rng(data.settings.seed).choice(
        data.catalog.rows("bottom"), len(judge)
    )
    users = torch.from_numpy(judge[:, USER])
    places = np.searchsorted(data.tops, judge[:, TOP]).clip(max=len(data.tops) - 1)
    tops = torch.from_numpy(np.where(data.tops[places] == judge[:, TOP], places, -1))
    context = {"tastes": model.mf.tastes()[users], "factors": model.mf.bottoms, "worn": worn}
    true, false = (
        history.signals(users, tops, torch.from_numpy(data.known[b]), **context)
        for b in (judge[:, BOTTOM], rivals)
    )
    gaps = (true - false).double()
    weights, points = torch.zeros(len(SIGNALS), dtype=torch.double), []
    for step in range(1, 9):  # Newton's method on the ranking loss
        wrong = (-gaps @ weights).sigmoid()
        curvature = (gaps.T * wrong * (1 - wrong)) @ gaps + torch.eye(len(SIGNALS))
        weights += torch.linalg.solve(curvature, gaps.T @ wrong - weights)
        points.append(
            {"name": "loss", "x": step, "y": float(F.softplus(-gaps @ weights).mean().nan_to_num())}
        )
        points.append(
            {
                "name": "valid AUC",
                "x": step,
                "y": float(((gaps @ weights).sign().mean().nan_to_num() + 1) / 2),
            }
        )
    history.weights = weights.float()
    _remember(data, data.used)
    model.restore("mf", kept)
    return points


def _remember(data: TrainingData, outfits: np.ndarray) -> torch.Tensor:
    """Point the factors and counts at these outfits, and return how often each bottom was worn."""
    history = data.model.history
    tops, bottoms = mf.start(data, outfits)
    factors = data.model.mf.users.numpy()
    wears = np.unique(outfits[:, [TOP, BOTTOM, USER]], axis=0)
    known = data.known[wears[:, 1]]
    pairs, times = np.unique(
        (wears[:, 2] * len(data.bottoms) + known)[wears[:, 2] >= 0], return_counts=True
    )
    history.pairs, history.times = torch.from_numpy(pairs), torch.from_numpy(times).float()
    history.wearers = torch.from_numpy(bottoms.sum(0))
    history.agreement = torch.from_numpy(np.linalg.norm(bottoms.T @ factors, axis=1))
    history.tops = torch.from_numpy(unit(tops.T @ factors))
    return torch.from_numpy(np.bincount(known, minlength=len(data.bottoms)))
