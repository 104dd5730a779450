"""The FHN's score on hard codes (equations 3 to 5), in whole numbers."""

from dataclasses import dataclass, replace

import numpy as np

from garmrec.slots import PAIRS


@dataclass(frozen=True)
class BitWeights:
    """Λ for both terms, from -127 to 127, and the score that one whole number stands for."""

    match: np.ndarray
    taste: np.ndarray
    unit: float

    def pair(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """bᵢᵀ Λ bⱼ for rows of codes."""
        return (first * second * self.match).sum(-1)

    def liking(self, item: np.ndarray, user: np.ndarray) -> np.ndarray:
        """bᵢᵀ Λ bᵤ for rows of codes."""
        return (item * self.wishes(user)).sum(-1)

    def wishes(self, user: np.ndarray) -> np.ndarray:
        """Λ bᵤ in whole numbers. The code of a profile built from likes need not be ±1."""
        return np.rint(user * self.taste).astype(np.int32)

    def factors(self, pairs: np.ndarray | int, items: np.ndarray | int) -> tuple:
        """What turns the two sums into means over the pairs and the items of an outfit."""
        return 3 * self.unit / np.maximum(pairs, 1), 3 * self.unit / items

    def score(self, pieces: list[np.ndarray], user: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Taste and match of outfits given as codes of top, second top, bottom and shoes.

        An absent piece is all zeros, as is the code of no user.
        """
        there = [piece.any(-1).astype(int) for piece in pieces]
        match = sum(
            self.pair(pieces[i], pieces[j]) for i, j in PAIRS if there[i].any() and there[j].any()
        )
        taste = self.liking(np.stack(pieces).sum(0, np.int8), user)
        per_pair, per_item = self.factors(sum(there[i] * there[j] for i, j in PAIRS), sum(there))
        return taste * per_item, match * per_pair

    def without(self, term: str) -> BitWeights:
        """The same weights with `match` or `taste` dropped."""
        zeros = np.zeros_like(self.match)
        return replace(self, match=zeros) if term == "match" else replace(self, taste=zeros)
