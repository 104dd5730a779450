"""The score of a catalog that has ids only: MF, blended with what the user has worn before."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.arrays import ABSENT

SIGNALS = ("mf", "worn before", "times worn", "popularity", "wearers", "neighbours", "top")


class History(nn.Module):
    """A weighted sum of `SIGNALS`. Users, tops and bottoms are places in the model's lists."""

    #: user * bottoms + bottom of every worn pair, sorted, and how often each was worn.
    pairs: Tensor
    times: Tensor
    wearers: Tensor
    #: Each top's factors: the direction of its wearers' factors, as for a bottom.
    tops: Tensor
    #: How long the sum of a bottom's wearers' factors was before it was scaled to length 1.
    agreement: Tensor
    weights: Tensor

    def __init__(self) -> None:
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
