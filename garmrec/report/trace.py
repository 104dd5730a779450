"""Why this result, and why not another, as HTML."""

from functools import cache

from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.query import MAX_K, Query
from garmrec.recommender import explain
from garmrec.recommender.answer import Outfit
from garmrec.recommender.method import Answer
from garmrec.report import html, pictures
from garmrec.slots import Slot
lazy from garmrec.recommender.stages import Stages

TERMS = {
    "memory": "Its remembered top is like this one",
    "match": "It goes with this top (FHN)",
    "cloth": "Its fabric is like this top's (cloth)",
    "popularity": "How often it is worn",
    "group": "It is of this top's range or shoot (group)",
    "taste": "The profile likes it (MF)",
    "variety": "Its category and colour were not in the list yet (variety)",
}
#: The parts of an outfit's score, in the order in which they are shown.
_PARTS = {
    "match": "How the {} and the {} go together (FHN)",
    "popularity": "How often the {} {verb} worn",
    "group": "Whether the {} and the {} share a range or shoot (group)",
    "cloth": "How alike the {} and the {} are in fabric (cloth)",
    "taste": "How the profile likes the {} (FHN)",
}


def trace(
    answer: Answer,
    item_id: str,
    *,
    slot: Slot = "bottom",
    outfit: Outfit | None = None,
    outfit_first: bool = False,
    can_flag: bool = False,
) -> Markup:
    """The parts of an outfit's score, and its bottom's way through the stages.

    Without an outfit, it takes the item's outfit on the board, or the best that it could have.
    """
    stages, catalog, start = answer.method.stages, answer.method.catalog, answer.start
    row = start.row if outfit and slot == start.slot else catalog.row(slot, item_id, follow=False)
    if stages is None:
        return _place_in_list(answer, slot, row, outfit, can_flag)
    asked, outfit = outfit, outfit or _outfit_with(stages, answer, slot, row)
    rank = answer.outfits.index(outfit) + 1 if outfit in answer.outfits else None
    bottom = next((bottom for bottom in answer.pool if bottom.row == row), None)
    values: dict[str, object] = {
        "bottom": bottom,
        "verdict": explain.why_not(stages, answer, item_id)
        if answer.pool and slot == "bottom"
        else None,
    }
    if bottom and bottom.entry is not None:
        values |= {
            "remembered": pictures.items(catalog, stages.remembered(bottom.entry)),
            "strength": int(stages.model.memory.strength[bottom.entry]),
            "sketch": pictures.on_paper(stages.sketches(start, [bottom])[0]),
        }
    if outfit:
        parts = explain.outfit_parts(stages, answer, outfit)
        values |= {"parts": parts, "lines": _lines(parts)}
        if not rank and not asked:
            values["unlisted"] = explain.why_unlisted(stages, answer, outfit, slot)
            if slot == "bottom" and (alike := explain.look_alike_shown(stages, answer, row)):
                values["look_alike"] = alike, answer.outfits[alike - 1].rows["bottom"]
    return html.render(
        "trace",
        **values,
        row=row,
        item=cache(lambda row: pictures.item(catalog, row, start)),
        outfit=outfit,
        given=asked is not None,
        outfit_first=outfit_first,
        rank=rank,
        start=start,
        terms=TERMS,
        can_flag=can_flag,
    )


def _place_in_list(
    answer: Answer, slot: Slot, row: int, given: Outfit | None, can_flag: bool
) -> Markup:
    """All that a method without stages can say: where its whole list has the item."""
    given_start, profile = answer.query.given[:1], answer.query.profile
    everything = Query(given_start, profile, out_of_stock=True, mix_audiences=True, k=MAX_K)
    whole = answer.method.answer(everything).outfits
    outfit = given or next((own for own in whole if own.rows.get(slot) == row), None)
    return html.render(
        "listed_trace",
        item=cache(lambda row: pictures.item(answer.method.catalog, row)),
        row=row,
        outfit=outfit,
        given=given is not None,
        rank=whole.index(outfit) + 1 if outfit else None,
        length=len(whole),
        can_flag=can_flag,
    )


def _outfit_with(stages: Stages, answer: Answer, slot: Slot, row: int) -> Outfit | None:
    if listed := [outfit for outfit in answer.outfits if outfit.rows[slot] == row]:
        return listed[0]
    limits = answer.limits
    pins = limits.pins | {slot: row}
    taste = stages.tastes.of(answer.query.profile)
    found = stages.complete(answer.start, taste, pins, 1, limits)
    return next(iter(found), None)


def _lines(parts: explain.OutfitParts) -> dict[str, float]:
    """Each part that counts, in words."""
    return {
        words.format(*slots, verb="are" if slots == ("shoes",) else "is"): value
        for name, words in _PARTS.items()
        for (term, slots), value in parts.parts.items()
        if term == name and value
    }


def swaps(answer: Answer, outfit: Outfit, slot: Slot) -> Markup:
    """The best stand-ins for one piece of an outfit."""
    stages = answer.method.stages
    if stages is None:
        raise GarmrecError("Only a trained model can swap a piece.")
    others = explain.swaps(stages, answer, outfit, slot, 8)
    shown = [pictures.item(stages.catalog, other.rows[slot]) for other in others]
    return html.render(
        "swaps", outfit=outfit, others=others, shown=shown, slot=slot, start=answer.start
    )
