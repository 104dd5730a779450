"""The parts that are fitted in one step, without gradients."""

import numpy as np
import torch

from garmrec.arrays import few
from garmrec.slots import SLOTS
from garmrec.training.data import BOTTOM, TOP, USER, TrainingData
from garmrec.training.session import Point, Session


def projection(data: TrainingData, session: Session, key: str) -> list[Point]:
    rows = np.setdiff1d(data.train[:, :USER], [-1])
    part = data.model.projection.cpu()
    for slot, name in enumerate(SLOTS):
        own = rows[data.catalog.slots[rows] == slot]
        own = own if len(own) else data.catalog.rows(name)  # shoes that no outfit has
        if len(own):
            part.fit(slot, torch.from_numpy(data.reader.features(few(own, 6000))))
    return []


def cloth(data: TrainingData, session: Session, key: str) -> list[Point]:
    tops, bottoms = few(np.unique(data.used[:, [TOP, BOTTOM]], axis=0), 4000).T
    raw = [data.reader.features(tops), data.reader.features(bottoms)]
    labels = data.catalog.classes["group"][tops]
    data.model.cloth.cpu().fit(*map(torch.from_numpy, (*raw, labels)))
    return []


def groups(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Tops are also seen untidy, as an upload may be."""
    part = data.model.groups.cpu()
    for slot, rows in enumerate((data.tops, data.bottoms, data.shoes)):
        rows = few(rows[data.group_labels[rows] >= 0], 20_000)
        if len(rows):
            views = [
                data.items(rows, untidy=np.full(len(rows), untidy)) for untidy in (False, True)
            ]
            labels = torch.from_numpy(data.group_labels[rows]).repeat(len(views))
            part.fit(slot, torch.cat([items.features for items in views]).cpu(), labels)
    return []
