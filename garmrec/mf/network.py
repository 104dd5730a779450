"""Matrix factorization of users and bottoms, and the score that a catalog of ids adds to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.arrays import ABSENT
from garmrec.model.network import Arrays, Metadata, Network, SlotBatch, as_float16
from garmrec.model.projection import projected_width
from garmrec.settings import Settings

#: What `History` weighs.
SIGNALS = ("mf", "worn before", "times worn", "popularity", "wearers", "neighbours", "top")


class MF(Network):
    """sigmoid(user · bottom + both biases). A bottom's last number is its bias.

    Its numbers are a part learned for its id plus a part computed from its photo, so one that
    nobody has worn can be ranked.
    """

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        users, bottoms, factors = len(metadata.users), len(metadata.bottoms), settings.mf.factors
        self.users = nn.Parameter(torch.randn(users, factors) * 0.1)
        self.user_bias = nn.Parameter(torch.zeros(users))
        self.bottoms = nn.Parameter(torch.zeros(bottoms, factors + 1))
        self.photo = nn.Parameter(torch.randn(projected_width(metadata), factors + 1) * 0.01)

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        if batch.slot != "bottom":
            return {}
        return {"factors": as_float16(self.describe(batch.known, batch.items.features))}

    def describe(self, known: Tensor, features: Tensor) -> Tensor:
        """Factors and bias of bottoms. `known` is the place in `bottoms`, or `ABSENT`."""
        by_id = F.embedding(known.clamp(min=0), self.bottoms) * (known != ABSENT)[:, None]
        return by_id + features @ self.photo

    def tastes(self) -> Tensor:
        """A vector per user, whose product with a described bottom is its logit less user bias."""
        return F.pad(self.users, (0, 1), value=1)

    def forward(self, users: Tensor, bottoms: Tensor) -> Tensor:
        """Logits of every user for every described bottom."""
        taste = F.pad(F.embedding(users, self.users), (0, 1), value=1)
        return taste @ bottoms.T + F.embedding(users, self.user_bias[:, None])


class History(Network):
    """The score of a catalog without photos: MF, blended with what the user has worn before.

    Users, tops and bottoms are places in the model's lists.
    """

    #: user * bottoms + bottom of every worn pair, sorted, and how often each was worn.
    pairs: Tensor
    times: Tensor
    wearers: Tensor
    #: Each top's factors: the direction of its wearers' factors, as for a bottom.
    tops: Tensor
    #: How long the sum of a bottom's wearers' factors was before it was scaled to length 1.
    agreement: Tensor
    weights: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        for name in ("pairs", "times", "wearers", "tops", "agreement", "weights"):
            self.register_buffer(name, torch.zeros(0))

    def signals(
        self,
        users: Tensor,
        tops: Tensor,
        bottoms: Tensor,
        *,
        tastes: Tensor,
        factors: Tensor,
        worn: Tensor,
    ) -> Tensor:
        """(n, signals) for n triples. An unknown top or bottom is `ABSENT`."""
        known = (bottoms != ABSENT).float()
        own = factors[bottoms, :-1] * known[:, None]
        wanted = users * len(factors) + bottoms
        place = torch.searchsorted(self.pairs, wanted).clamp(max=len(self.pairs) - 1)
        times = self.times[place] * (self.pairs[place] == wanted) * known
        affinity = (tastes[:, :-1] * own).sum(1)
        columns = [
            affinity,
            (times > 0).float(),
            times.log1p(),
            (worn[bottoms] * known).log1p(),
            (self.wearers[bottoms] * known).log1p(),
            F.relu(affinity * self.agreement[bottoms]).log1p(),
            (self.tops[tops] * own).sum(1) * (tops != ABSENT),
        ]
        return torch.stack(columns, 1)
