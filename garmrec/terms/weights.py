"""How signals become terms: the weights that training fitted, times the ranking's factors."""

from dataclasses import dataclass

import numpy as np

from garmrec.model.model import Model
from garmrec.settings import RankingSettings
from garmrec.slots import Slot
from garmrec.terms.blend import PRIOR
from garmrec.terms.signals import Signals

#: The term that each signal is shown under, which is also the setting that scales it.
TERMS = {
    "match": "match",
    "pair": "match",
    "worn": "popularity",
    "unworn": "popularity",
    "group": "group",
    "cloth": "cloth",
    "unworn cloth": "cloth",
    "taste": "taste",
}
#: Weights are multiples of one over this, so that the FHN's terms stay whole numbers.
STEPS = 64
_NO_WEIGHT = dict.fromkeys(PRIOR, 0.0)
#: For a model without a blend, whose ranking settings are the weights themselves.
_UNFITTED = _NO_WEIGHT | dict.fromkeys(("match", "pair", "worn", "cloth", "taste"), 1.0)


@dataclass(frozen=True)
class Weights:
    """Each signal's weight when a bottom is chosen for a top, and when shoes are."""

    bottom: dict[str, float]
    shoes: dict[str, float]

    @classmethod
    def fitted(cls, model: Model, ranking: RankingSettings) -> Weights:
        def scaled(row: int) -> dict[str, float]:
            own = model.blend.named(row) if "blend" in model else _UNFITTED
            factors = {signal: getattr(ranking, term) for signal, term in TERMS.items()}
            factors["pair"] *= ranking.pair
            return {name: round(own[name] * factors[name] * STEPS) / STEPS for name in own}

        return cls(scaled(0), scaled(1))

    @classmethod
    def fhn_alone(cls, pieces: int) -> Weights:
        """The paper's score: three times the mean over the pairs, and over the pieces."""
        per_pair = 3 / (pieces * (pieces - 1) // 2)
        own = _NO_WEIGHT | {"match": per_pair, "pair": per_pair, "taste": 3 / pieces}
        return cls(own, own)

    def match(self, one: Slot, other: Slot) -> float:
        """The weight of the FHN's match of two slots."""
        if "top" not in (one, other):
            return self.shoes["pair"]
        return (self.shoes if "shoes" in (one, other) else self.bottom)["match"]

    def of(self, slot: Slot, start: Slot) -> dict[str, float]:
        """For a piece of one slot, beside the garment that the question starts from."""
        own = self.shoes if slot == "shoes" else self.bottom
        together = self.shoes if "shoes" in (slot, start) else self.bottom
        weights = own | {"match": self.match(slot, start), "group": together["group"]}
        # A top is not chosen for having been worn: held-out tops never were.
        return weights | {"worn": 0, "unworn": 0, "unworn cloth": 0} if slot == "top" else weights


def terms(signals: Signals, weights: dict[str, float]) -> dict[str, np.ndarray]:
    """The weighed signals, summed by term."""
    found: dict[str, np.ndarray] = {}
    for name, values in signals.items():
        term, weighed = TERMS[name], weights[name] * values
        found[term] = found[term] + weighed if term in found else weighed
    return found
