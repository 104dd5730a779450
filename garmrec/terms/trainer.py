"""Fit the cloth and group terms, and then the weights between all of an outfit's terms.

Those weights are fitted on outfits that the terms did not train on. Each is a choice: of its bottom
among the catalog's bottoms, and of its shoes among the shoes. The weights are those under which the
choices that were made are likeliest.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import ABSENT, few
from garmrec.catalog import overlap, records
from garmrec.fhn import trainer as fhn_trainer
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.model.tastes import Tastes
from garmrec.slots import COMPLETING, Slot
from garmrec.terms.blend import PRIOR
from garmrec.terms.declaration import BLEND
from garmrec.terms.signals import Pieces, Signaller
from garmrec.training import folds
from garmrec.training.data import TrainingData
from garmrec.training.session import Session

LABEL = "Weighing the terms on outfits held out of training"
#: No further fold is trained once this many choices of a bottom are at hand.
_ENOUGH = 1500
#: A choice is between the true piece and at most this many others, drawn at random.
_NEGATIVES = 2000
#: How firmly each weight is drawn towards its prior, as the inverse of a variance.
_FIRMNESS = 2.0
_NAMES = list(PRIOR)
#: What the piece that was worn says of the top alone. The others are fitted on top of these.
_OF_THE_TOP = [name for name in PRIOR if name not in ("pair", "taste")]


class Choices(NamedTuple):
    """(choices, pieces, signals), the true piece first; and which of the pieces count."""

    signals: Tensor
    counted: Tensor


def fit_cloth(data: TrainingData, session: Session, key: str) -> None:
    pairs = few(records.distinct(data.used, "top", "bottom"), 4000)
    data.model.cloth.cpu().fit(
        tops=torch.from_numpy(data.reader.features(pairs["top"])),
        bottoms=torch.from_numpy(data.reader.features(pairs["bottom"])),
        groups=torch.from_numpy(data.catalog.classes["group"][pairs["top"]]),
    )


def fit_groups(data: TrainingData, session: Session, key: str) -> None:
    """Tops are also seen untidy, as an upload may be."""
    part = data.model.groups.cpu()
    for slot, worn in data.worn.items():
        rows = few(worn[data.group_labels[worn] != ABSENT], 20_000)
        if len(rows):
            views = [data.items(rows), data.items(rows, untidy=np.ones(len(rows), bool))]
            labels = torch.from_numpy(data.group_labels[rows]).repeat(len(views))
            part.fit(slot, torch.cat([items.features for items in views]).cpu(), labels)


def fit_blend(data: TrainingData, session: Session, key: str) -> None:
    """Train the parts that the blend needs on each fold, and weigh them on what it held out."""
    rng = np.random.default_rng(0)
    found: dict[Slot, list[Choices]] = {slot: [] for slot in COMPLETING}
    weighed, count = BLEND.needs, data.settings.blend.folds
    for fold, model in folds.trained(data, session, key, parts=weighed, count=count, label=LABEL):
        held = records.of_table(overlap.held_out(fold, "valid").outfits)
        index = ItemIndex(fold, model)
        for slot, own in found.items():
            own += _choices(index, slot, records.having(held, slot), rng)
        if sum(len(choices.signals) for choices in found["bottom"]) >= _ENOUGH:
            break
    weights = data.model.blend.cpu().weights
    for row, own in enumerate(found.values()):
        if own:
            signals = torch.cat([choices.signals for choices in own])
            counted = torch.cat([choices.counted for choices in own])
            weights[row] = _weights(Choices(signals, counted))
    # Like the FHN, a profile has one taste for all slots. Simulated users have none for shoes.
    taste = _NAMES.index("taste")
    weights[:, taste] = float(weights[COMPLETING.index("bottom"), taste])


def plan_blend(data: TrainingData) -> dict[str, float]:
    return {LABEL: data.settings.blend.folds * sum(fhn_trainer.plan(data).values())}


def _choices(
    index: ItemIndex, slot: Slot, outfits: np.ndarray, rng: np.random.Generator
) -> list[Choices]:
    """One for each top, piece and user. Nothing if there is no such outfit."""
    outfits = few(records.distinct(outfits, "top", slot, "user"), _ENOUGH)
    if not len(outfits):
        return []
    negatives = rng.permutation(index.catalog.rows(slot))[:_NEGATIVES]
    rows, places = np.unique(np.r_[outfits[slot], negatives], return_inverse=True)
    truth, others = np.split(places, [len(outfits)])
    pieces = Pieces.encoded(_encoded(index, rows), index.worn[rows])
    signaller = Signaller(index.model)
    found = signaller.between(_encoded(index, outfits["top"]), pieces, cloth=slot == "bottom")
    found["taste"] = signaller.liking(Tastes(index).of_users(outfits["user"]).code, pieces)
    if slot != "bottom":
        found["pair"] = signaller.match(_encoded(index, outfits["bottom"]).hashes, pieces)
    order = np.c_[truth, np.tile(others, (len(truth), 1))]
    signals = np.zeros((*order.shape, len(PRIOR)), np.float32)
    for name, values in found.items():
        whole = np.broadcast_to(values, (len(order), len(rows)))
        signals[..., _NAMES.index(name)] = np.take_along_axis(whole, order, 1)
    counted = order != truth[:, None]
    counted[:, 0] = True
    return [Choices(torch.from_numpy(signals), torch.from_numpy(counted))]


def _encoded(index: ItemIndex, rows: np.ndarray) -> Encoded:
    """Rows of one slot, in their order."""
    return Encoded.joined([batch for _, batch in index.encode(rows)])


def _weights(choices: Choices) -> Tensor:
    """The top's signals are fitted first, so that they are right with no profile and any bottom."""
    weights = torch.zeros(len(PRIOR))
    for names in (_OF_THE_TOP, ["pair"], ["taste"]):
        columns = [_NAMES.index(name) for name in names]
        settled = (choices.signals @ weights).masked_fill(~choices.counted, -torch.inf)
        prior = torch.tensor([PRIOR[name] for name in names])
        weights[columns] = _conditional_logit(choices.signals[..., columns], settled, prior)
    # Evidence for a piece never counts against it. Only being unworn can go either way.
    either_way = torch.tensor([name == "unworn" for name in PRIOR])
    return torch.where(either_way, weights, weights.clamp(min=0))


def _conditional_logit(signals: Tensor, settled: Tensor, prior: Tensor) -> Tensor:
    """The weights of the signals that best add to the settled logits."""
    weights = prior.clone().requires_grad_()
    truth = torch.zeros(len(signals), dtype=torch.long)
    optimiser = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        surprise = F.cross_entropy(settled + signals @ weights, truth)
        total = surprise + _FIRMNESS / 2 * (weights - prior).square().sum() / len(truth)
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()
