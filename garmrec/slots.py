"""The slots of a catalog, and the pieces of an outfit."""

from itertools import combinations
from typing import Literal

Slot = Literal["top", "bottom", "shoes"]
SLOTS: tuple[Slot, ...] = ("top", "bottom", "shoes")
#: The slots that complete a top.
COMPLETING = SLOTS[1:]
#: The item columns of an outfit: rows of the item table, or -1 where there is none.
PIECES = ["top", "top2", "bottom", "shoes"]
#: Each piece's place in `SLOTS`.
PIECE_SLOTS = (0, 0, 1, 2)
#: The pieces that are matched with each other. The two tops are not a pair.
PAIRS = [pair for pair in combinations(range(len(PIECES)), 2) if pair != (0, 1)]
