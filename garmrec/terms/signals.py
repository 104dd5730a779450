"""What speaks for wearing a piece with a given garment, before it is weighed.

- match: the FHN's term for the two.
- worn: the log of how often the piece was worn in training; 0 for once.
- unworn: 1 if it never was, so that new pieces get a chance of their own.
- group: the log of how much likelier than by chance the two are of one group.
- cloth: the log odds that a top and a bottom this alike in cloth are worn together.
- unworn cloth: the same again if the piece is unworn, as the other half of a new set is.

Training, both rows of an answer and the evaluation all compute them here.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import ABSENT, gather
from garmrec.fhn import products
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.model.model import Model
from garmrec.model.network import CERTAIN, UNIT
from garmrec.slots import SLOTS

#: Arrays by name that broadcast to (garments, pieces).
type Signals = dict[str, np.ndarray]
#: The chance that is left for a piece of another group.
_STRAY = 0.02


def _floats(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values).float()


class Pieces(NamedTuple):
    """Items of one slot: the same for every garment, or a row of them for each."""

    hashes: Tensor
    cloth: Tensor
    groups: Tensor
    worn: np.ndarray
    unworn: np.ndarray

    @classmethod
    def of(
        cls, index: ItemIndex, rows: np.ndarray, tensor: Callable[[np.ndarray], Tensor] = _floats
    ) -> Pieces:
        """Catalog rows. For a whole slot, `products.operand` makes the quicker tensors."""
        has_cloth = (gather(index.catalog.slots, rows, ABSENT) != SLOTS.index("shoes")).any()
        cloth = index.part("cloth", rows) if has_cloth else np.zeros((*rows.shape, 0), np.int8)
        groups = _floats(index.part("groups", rows))
        worn, unworn = _wear(gather(index.worn, rows))
        return cls(tensor(index.hashes(rows)), tensor(cloth), groups, worn, unworn)

    @classmethod
    def encoded(cls, items: Encoded, times_worn: np.ndarray) -> Pieces:
        """Items that no index holds."""
        hashes, cloth, groups = map(_floats, (items.hashes, items.cloth, items.groups))
        return cls(hashes, cloth, groups, *_wear(times_worn))


class Signaller:
    """Computes one model's signals."""

    def __init__(self, model: Model) -> None:
        self.model, self.bits = model, model.fhn.rounded()

    def between(self, garments: Encoded, pieces: Pieces, *, cloth: bool) -> Signals:
        """`cloth` says whether they are tops and bottoms. What the model lacks is left out."""
        found = {
            "match": self.match(garments.hashes, pieces),
            "worn": pieces.worn,
            "unworn": pieces.unworn,
        }
        if count := garments.groups.shape[1]:
            found["group"] = _group_odds(count)[products.with_each(garments.groups, pieces.groups)]
        if cloth and "cloth" in self.model:
            likeness = products.with_each(garments.cloth, pieces.cloth) / UNIT**2
            found["cloth"] = self.model.cloth.evidence(likeness)
            found["unworn cloth"] = found["cloth"] * pieces.unworn
        return found

    def match(self, codes: np.ndarray, pieces: Pieces) -> np.ndarray:
        """The FHN's match of these codes with the pieces."""
        return products.with_each(codes * self.bits.match, pieces.hashes) * self.bits.unit

    def liking(self, users: np.ndarray, pieces: Pieces) -> np.ndarray:
        """The FHN's taste of these users' codes for the pieces."""
        return products.with_each(self.bits.wishes(users), pieces.hashes) * self.bits.unit


def _wear(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.log((times + 0.5) / 1.5), (times == 0).astype(float)


@cache
def _group_odds(groups: int) -> np.ndarray:
    """By the product of two items' chances, which rounding can leave a little above certainty."""
    chance = np.arange(2 * CERTAIN**2) / CERTAIN**2
    return np.log((chance + _STRAY) / (1 / groups + _STRAY))
