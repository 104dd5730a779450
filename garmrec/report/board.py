"""The board: every stage of one answer, in pictures."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from markupsafe import Markup

from garmrec.arrays import ABSENT
from garmrec.catalog.catalog import Catalog
from garmrec.query import LABEL_FILTERS, Profile, Query
from garmrec.recommender.answer import Garment
from garmrec.recommender.method import Answer, Method, Scorer
from garmrec.report import honesty, html, pictures
from garmrec.slots import COMPLETING, SLOTS, Slot
from garmrec.workspace import runs


def ask(method: Method, query: Query, beside: str | Profile | None = None) -> list[Answer]:
    """The answer to a question and, if a second profile stands `beside`, that profile's."""
    query = method.within_reach(query)
    profiles = [query.profile] if beside is None else [query.profile, beside]
    return [method.answer(replace(query, profile=profile)) for profile in profiles]


def of(
    answers: list[Answer], *, live: bool = False, flagged: Collection[int] = (), large: bool = False
) -> Markup:
    """The board for one profile, or for two side by side."""
    if len(answers) > 1:
        return side_by_side(answers)
    return board(answers[0], live=live, flagged=flagged, large=large)


def board(
    answer: Answer, *, live: bool = False, flagged: Collection[int] = (), large: bool = False
) -> Markup:
    """The stages that the answer's method has.

    Args:
        answer: What to show.
        live: Whether it has buttons for the app.
        flagged: The ranks of the outfits to mark as flagged.
        large: Show the outfits alone, large and with their names.
    """
    method = answer.method
    method.catalog.require_photos()
    values = _common(answer) | {
        "answer": answer,
        "who": pictures.profile_name(method.catalog, answer.query.profile),
        "built": answer.query.profile if isinstance(answer.query.profile, Profile) else None,
        "live": live,
        "flagged": flagged,
        "honesty": honesty.footer(answer),
    }
    if large:
        return html.render("large_outfits", **values)
    if (stages := method.stages) is None:
        return html.render("listed_board", **values, source=f"{method.origin}.")
    shown = {bottom.row: bottom for bottom in answer.nearest + answer.ranked}
    traced = [bottom for bottom in shown.values() if bottom.entry is not None]
    sketches = zip(traced, stages.sketches(answer.start, traced), strict=True)
    return html.render(
        "board",
        **values,
        sketches={bottom.row: pictures.on_paper(sketch) for bottom, sketch in sketches},
        fhn_alone=stages.ranking.outfits == "fhn",
    )


def side_by_side(answers: list[Answer]) -> Markup:
    """Two profiles on one top. What only one of them is shown is marked."""
    catalog = answers[0].method.catalog
    sides = [
        {
            "answer": answer,
            "who": pictures.profile_name(catalog, answer.query.profile) or "No profile",
            "wardrobe": pictures.items(
                catalog, pictures.wardrobe(catalog, answer.query.profile, 4)
            ),
            "their_items": {row for outfit in other.outfits for row in outfit.rows.values()},
            "their_bottoms": {bottom.row for bottom in other.ranked},
        }
        for answer, other in zip(answers, answers[::-1], strict=True)
    ]
    return html.render("side_by_side", **_common(*answers), sides=sides, live=False, built=None)


def two_methods(answers: list[Answer], names: list[str]) -> Markup:
    """Two methods' outfits for one top. Worn pieces and differences are marked."""
    catalog, start = answers[0].method.catalog, answers[0].start
    worn = {slot: set(_worn_with(catalog, start, slot)) for slot in COMPLETING}
    sides = [
        {
            "answer": answer,
            "name": name,
            "found": _found(answer, worn),
            "their_items": {row for outfit in other.outfits for row in outfit.rows.values()},
        }
        for answer, other, name in zip(answers, answers[::-1], names, strict=True)
    ]
    first, second = ({outfit.rows["bottom"] for outfit in own.outfits} for own in answers)
    return html.render(
        "two_methods",
        **_common(*answers),
        sides=sides,
        worn=set().union(*worn.values()),
        shared=len(first & second),
        drawn=catalog.manifest.drawn,
        live=False,
    )


def start_card(answer: Answer) -> Markup:
    """The garment asked about, what it was really worn with, and the profile in pictures."""
    catalog, start = answer.method.catalog, answer.start
    worn = [row for slot in COMPLETING for row in _worn_with(catalog, start, slot)]
    return html.render(
        "start",
        start=pictures.item(catalog, start.row, start),
        standing=_standing(answer.method, start),
        truth=pictures.items(catalog, worn[:5]),
        who=pictures.profile_name(catalog, answer.query.profile),
        wardrobe=pictures.items(catalog, pictures.wardrobe(catalog, answer.query.profile, 5)),
        drawn=catalog.manifest.drawn,
    )


def short_names(methods: Sequence[Scorer]) -> list[str]:
    """What to call methods in a sentence. Runs of one name are told apart by their ids."""
    names = [method.title for method in methods]
    if len(set(names)) < len(names):
        return [f"{name} ({own.run_id})" for name, own in zip(names, methods, strict=True)]
    return names


def run_notice(method: Method) -> Markup:
    """A line that names the method, unless it is the run on show."""
    if method.run_id == runs.active_id(method.catalog.manifest):
        return Markup()
    return html.render("run_notice", run=method.mention)


def _standing(method: Method, start: Garment) -> str:
    if start.slot != "top":
        return ""
    if method.stages:
        return "Trained on" if start.row in method.stages.top_rows else "New to the model"
    learned = method.catalog.split(*method.learned_splits)["top"]
    return "A training top" if (learned == start.row).any() else "Not a training top"


def _worn_with(catalog: Catalog, start: Garment, slot: Slot = "bottom") -> list[int]:
    """The items of one slot in the catalog's outfits with this top."""
    tops, others = (catalog.outfits[column].to_numpy() for column in ("top", slot))
    return [row for row in dict.fromkeys(others[tops == start.row].tolist()) if row != ABSENT]


def _found(answer: Answer, worn: dict[Slot, set[int]]) -> str:
    """Where an answer first has a piece that was worn with its top, for each slot."""
    said = []
    for slot in (slot for slot in worn if worn[slot]):
        hits = (n for n, own in enumerate(answer.outfits, 1) if own.rows.get(slot) in worn[slot])
        rank = next(hits, None)
        said.append(f"Worn {slot}: {f'in outfit {rank}' if rank else 'missed'}.")
    return " ".join(said)


def _limits(catalog: Catalog, answer: Answer) -> list[str]:
    """Each pin and filter that narrowed the answer, in words."""
    query, said = answer.query, []
    for slot in SLOTS:
        if slot == answer.start.slot or not len(catalog.rows(slot)):
            continue
        if slot in query.pins:
            said.append(f"Pinned {slot}: {catalog.caption(answer.limits.pins[slot])}")
        for name, (label, excludes) in LABEL_FILTERS.items():
            if values := query.values(slot, name):
                said.append(f"{slot.title()} {label}: {'not ' * excludes}{' or '.join(values)}")
        ends = {
            "from": max(query.values(slot, "min_price"), default=None),
            "up to": min(query.values(slot, "max_price"), default=None),
        }
        if given := [f"{words} {end:,.2f}" for words, end in ends.items() if end is not None]:
            said.append(f"{slot.title()} price: {' '.join(given)}")
    if query.currency:
        said.append(f"Priced in {query.currency}")
    if query.audience:
        said.append(f"For {query.audience}")
    if query.mix_audiences:
        said.append("Audiences may be mixed")
    if query.out_of_stock and catalog.sold_out.any():
        said.append("With what is out of stock")
    return said


def _why_none(answer: Answer) -> str:
    """What to say if an answer has no outfit."""
    limits = answer.limits
    if limits.pins or limits.filtered:
        return "No outfit passes these filters."
    if limits.by_rule([answer.start.row]):
        return "No outfit is in stock and for one audience. The filter menu can lift both rules."
    return "This method has no list for this top."


def _common(*answers: Answer) -> dict[str, Any]:
    catalog, start = answers[0].method.catalog, answers[0].start
    parts = np.array(
        [0.0, *(part for a in answers for o in a.outfits for part in (o.match, o.taste))]
    )
    low, span = parts.min(), max(np.ptp(parts), 1e-6)
    item = cache(lambda row: pictures.item(catalog, row, start))
    return {
        "item": item,
        "others": lambda outfit: [item(r) for slot, r in outfit.rows.items() if slot != start.slot],
        "start": start,
        "limits": _limits(catalog, answers[0]),
        "why_none": "" if all(a.outfits for a in answers) else _why_none(answers[0]),
        "truth": set(_worn_with(catalog, start)),
        "trained": answers[0].method.stages is not None,
        # A bar runs from zero, which is not at the edge when some part is negative.
        "bar": lambda v: (
            f"left:{100 * (min(v, 0) - low) / span:.1f}%;width:{100 * abs(v) / span:.1f}%"
        ),
    }
