"""The parts that are fitted in one step, without gradients."""

import numpy as np
import torch

from garmrec.arrays import ABSENT, few
from garmrec.catalog import records
from garmrec.slots import SLOTS
from garmrec.training.data import TrainingData
from garmrec.training.session import Session


def projection(data: TrainingData, session: Session, key: str) -> None:
    part, pieces = data.model.projection.cpu(), records.pieces(data.train)
    for slot in SLOTS:
        rows = np.intersect1d(data.catalog.rows(slot), pieces)
        if not len(rows):  # such as shoes that no outfit has
            rows = data.catalog.rows(slot)
        if len(rows):
            part.fit(slot, torch.from_numpy(data.reader.features(few(rows, 6000))))


def cloth(data: TrainingData, session: Session, key: str) -> None:
    pairs = few(records.distinct(data.used, "top", "bottom"), 4000)
    data.model.cloth.cpu().fit(
        tops=torch.from_numpy(data.reader.features(pairs["top"])),
        bottoms=torch.from_numpy(data.reader.features(pairs["bottom"])),
        groups=torch.from_numpy(data.catalog.classes["group"][pairs["top"]]),
    )


def groups(data: TrainingData, session: Session, key: str) -> None:
    """Tops are also seen untidy, as an upload may be."""
    part = data.model.groups.cpu()
    for slot, worn in data.worn.items():
        rows = few(worn[data.group_labels[worn] != ABSENT], 20_000)
        if len(rows):
            views = [data.items(rows), data.items(rows, untidy=np.ones(len(rows), bool))]
            labels = torch.from_numpy(data.group_labels[rows]).repeat(len(views))
            part.fit(slot, torch.cat([items.features for items in views]).cpu(), labels)
