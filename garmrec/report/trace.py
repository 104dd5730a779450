"""Why this result, and why not another, as HTML."""

from functools import cache

from markupsafe import Markup

from garmrec.recommender import explain
from garmrec.recommender.answer import Answer, Outfit
from garmrec.recommender.recommender import Recommender
from garmrec.report import html, pictures
from garmrec.slots import Slot

TERMS = {
    "memory": "Its remembered top is like this one",
    "match": "It goes with this top (FHN)",
    "cloth": "Its cloth is like this top's",
    "popularity": "It is often worn",
    "taste": "The profile likes it (MF)",
    "variety": "Its kind was not in the list yet",
}


def trace(
    recommender: Recommender,
    answer: Answer,
    item_id: str,
    *,
    slot: Slot = "bottom",
    outfit: Outfit | None = None,
) -> Markup:
    """An item's way through the stages, and the parts of an outfit's score.

    Without an outfit, the best one that holds the item is taken apart.
    """
    catalog, start = recommender.catalog, answer.start
    row = start.row if outfit and slot == start.slot else catalog.row(slot, item_id)
    if outfit is None:
        pins = recommender.pinned(start, answer.limits.pins)
        found = recommender.complete(
            start, answer.taste, pins | {slot: row}, 1, recommender.masks(answer.limits)
        )
        outfit = next(iter(found), None)
    bottom = next((bottom for bottom in answer.pool if bottom.row == row), None)
    values: dict[str, object] = {
        "bottom": bottom,
        "verdict": explain.why_not(recommender, answer, item_id) if answer.pool else None,
    }
    if bottom:
        rows = remembered(recommender, bottom.entry)
        values |= {
            "remembered": pictures.items(catalog, rows),
            "strength": int(recommender.model.memory.strength[bottom.entry]),
            "sketch": pictures.on_paper(recommender.sketches(answer, [bottom])[0]),
        }
    return html.render(
        "trace",
        **values,
        row=row,
        item=cache(lambda row: pictures.item(catalog, row, start)),
        outfit=outfit,
        listed=outfit in answer.outfits,
        shown=answer.outfits,
        parts=outfit and explain.outfit_parts(recommender, answer, outfit),
        start=start,
        terms=TERMS,
    )


def swaps(recommender: Recommender, answer: Answer, outfit: Outfit, slot: Slot) -> Markup:
    """The best stand-ins for one piece of an outfit."""
    others = explain.swaps(recommender, answer, outfit, slot, 8)
    shown = [pictures.item(recommender.catalog, other.rows[slot]) for other in others]
    return html.render(
        "swaps", outfit=outfit, others=others, shown=shown, slot=slot, start=answer.start
    )


def remembered(recommender: Recommender, entry: int) -> list[int]:
    """The catalog rows of a memory entry's top and bottom; -1 under a borrowed model."""
    top = int(recommender.model.memory.outfits[entry, 0])
    return [int(recommender.top_rows[top]), int(recommender.recall.remembered[entry])]
