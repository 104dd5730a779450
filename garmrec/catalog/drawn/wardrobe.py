"""Draw the sample's items, and dress its simulated users by the planted rules."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np

from garmrec.catalog import styles
from garmrec.catalog.draft import Draft, Item, Outfit
from garmrec.catalog.drawn import painter, rules
from garmrec.catalog.drawn.cuts import CUTS
from garmrec.slots import SLOTS
from garmrec.vision import decode


def draw(*, counts: tuple[int, int, int] = (264, 198, 88), outfits: int = 3500) -> Draft:
    """A wardrobe with this many tops, bottoms and shoes. It is the same every time."""
    rng = np.random.default_rng(0)
    draft = Draft(Path(), simulated={styles.user_id(name): name for name in rules.TASTES})
    for slot, count in zip(SLOTS, counts, strict=True):
        kinds = [
            (cut, colour) for cut in CUTS if CUTS[cut].slot == slot for colour in painter.COLOURS
        ]
        shuffled = [kinds[i] for i in rng.permutation(len(kinds))]
        for number, (cut, colour) in enumerate(islice(cycle(shuffled), count)):
            patterned = slot != "shoes" and cut != "Jeans" and number >= len(kinds)
            pattern = str(rng.choice(painter.PATTERNS)) if patterned else "plain"
            photo = decode.encode(painter.paint(cut, colour, pattern, rng), quality=78)
            text = f"{colour.title()} {pattern} {cut.lower()}".replace(" plain", "")
            text = text.replace("t-shirt", "T-shirt")
            draft.add(Item(slot, f"{slot[0]}{number + 1:03}", photo, text, cut, colour))
    tops, bottoms, shoes = ([i for i in draft.items.values() if i.slot == s] for s in SLOTS)
    for name in islice(cycle(rules.TASTES), outfits):
        taste = rules.TASTES[name]
        top = _pick(rng, tops, [1.0] * len(tops))
        bottom = _pick(rng, bottoms, [goes_with(top, b) * _liking(taste, b) for b in bottoms])
        pair = _pick(rng, shoes, [_suits(top, bottom, s) * _liking(taste, s) for s in shoes])
        draft.outfits.append(Outfit(styles.user_id(name), top.id, "", bottom.id, pair.id))
    return draft


def goes_with(top: Item, bottom: Item) -> float:
    """How well the rules like a pair: cuts and colours that belong together, and one pattern."""
    cuts = bottom.category in rules.BOTTOMS_FOR[top.category]
    colours = bottom.colour in rules.COLOURS_FOR[top.colour]
    clash = all(any(p in item.text for p in painter.PATTERNS) for item in (top, bottom))
    return (1 if cuts else 0.004) * (1 if colours else 0.01) * (0.02 if clash else 1)


def _suits(top: Item, bottom: Item, shoes: Item) -> float:
    cut = shoes.category in rules.SHOES_FOR[bottom.category]
    colour = (
        1 if shoes.colour == top.colour else 0.3 if shoes.colour in ("black", "white") else 0.02
    )
    return (1 if cut else 0.005) * colour


def _liking(taste: rules.Taste, item: Item) -> float:
    return (8 if item.category in taste.cuts else 1) * (8 if item.colour in taste.colours else 1)


def _pick(rng: np.random.Generator, items: list[Item], weights: list[float]) -> Item:
    return items[rng.choice(len(items), p=np.array(weights) / sum(weights))]
