"""The board: every stage of one answer, in pictures."""

from functools import cache
from typing import Any

import numpy as np
from markupsafe import Markup

from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.recommender.answer import Answer, Garment
from garmrec.recommender.recommender import Recommender
from garmrec.report import honesty, html, people, pictures
from garmrec.slots import SLOTS
from garmrec.store import runs
from garmrec.store.profiles import Profile


def of(
    recommender: Recommender,
    answers: list[Answer],
    profiles: list[str | Profile | None],
    *,
    live: bool = False,
) -> Markup:
    """The board for one profile, or for two side by side."""
    if len(answers) == 1:
        return board(recommender, answers[0], profiles[0], live=live)
    return side_by_side(recommender, answers, profiles)


def board(
    recommender: Recommender, answer: Answer, profile: str | Profile | None, *, live: bool = False
) -> Markup:
    """With `live`, it has the buttons that the app answers."""
    shown = {bottom.row: bottom for bottom in answer.nearest + answer.ranked}
    traced = [bottom for bottom in shown.values() if bottom.entry is not None]
    sketches = recommender.sketches(answer, traced)
    return html.render(
        "board",
        **_common(recommender, answer),
        sketches={b.row: pictures.on_paper(s) for b, s in zip(traced, sketches, strict=True)},
        answer=answer,
        who=people.name(recommender.catalog, profile),
        built=profile if isinstance(profile, Profile) else None,
        live=live,
        honesty=honesty.footer(recommender, answer),
    )


def side_by_side(
    recommender: Recommender, answers: list[Answer], profiles: list[str | Profile | None]
) -> Markup:
    """Two profiles on one top. What only one of them is shown is marked."""
    sides = [
        {
            "answer": answer,
            "who": people.name(recommender.catalog, profile) or "No profile",
            "wardrobe": pictures.items(
                recommender.catalog, people.wardrobe(recommender.catalog, profile, 4)
            ),
            "their_items": {row for outfit in other.outfits for row in outfit.rows.values()},
            "their_bottoms": {bottom.row for bottom in other.ranked},
        }
        for answer, other, profile in zip(answers, answers[::-1], profiles, strict=True)
    ]
    return html.render(
        "side_by_side", **_common(recommender, *answers), sides=sides, live=False, built=None
    )


def start_card(recommender: Recommender, answer: Answer, profile: str | Profile | None) -> Markup:
    """The garment asked about, what it was really worn with, and the profile in pictures."""
    catalog, start = recommender.catalog, answer.start
    worn = _worn_with(catalog, start)[:5]
    trained = start.row in recommender.top_rows
    return html.render(
        "start",
        start=pictures.item(catalog, start.row, start),
        standing=""
        if start.slot != "top"
        else "Trained on"
        if trained and start.row >= 0
        else "New to the model",
        truth=pictures.items(catalog, worn),
        who=people.name(catalog, profile),
        wardrobe=pictures.items(catalog, people.wardrobe(catalog, profile, 5)),
        drawn=catalog.manifest.drawn,
    )


def run_name(recommender: Recommender) -> str:
    """The run by its name and id; by its id alone once it has been deleted."""
    try:
        return f"run “{runs.get(recommender.run_id).name}” ({recommender.run_id})"
    except GarmrecError:
        return f"run {recommender.run_id}"


def run_notice(recommender: Recommender) -> Markup:
    """A line that names the run, unless it is the one on show."""
    if recommender.run_id == runs.active_id(recommender.catalog.manifest):
        return Markup()
    return html.render("run_notice", run=run_name(recommender))


def _worn_with(catalog: Catalog, start: Garment) -> list[int]:
    """The bottoms of the catalog's outfits with this top."""
    tops, bottoms = (catalog.outfits[slot].to_numpy() for slot in ("top", "bottom"))
    return list(dict.fromkeys(bottoms[tops == start.row].tolist()))


def _limits(catalog: Catalog, answer: Answer) -> list[str]:
    """Each pin and filter that narrowed the answer, in words."""
    limits, said = answer.limits, []
    for slot in SLOTS:
        if slot == answer.start.slot:
            continue
        if slot in limits.pins:
            said.append(f"Pinned {slot}: {catalog.caption(catalog.row(slot, limits.pins[slot]))}")
        for column, wanted in (("category", limits.categories), ("colour", limits.colours)):
            if wanted.get(slot):
                said.append(f"{slot.title()} {column}: {' or '.join(wanted[slot])}")
    return said


def _common(recommender: Recommender, *answers: Answer) -> dict[str, Any]:
    catalog, start = recommender.catalog, answers[0].start
    parts = np.array(
        [0.0, *(part for a in answers for o in a.outfits for part in (o.match, o.taste))]
    )
    low, span = parts.min(), max(np.ptp(parts), 1e-6)
    return {
        "item": cache(lambda row: pictures.item(catalog, row, start)),
        "start": start,
        "limits": _limits(catalog, answers[0]),
        "slots": [slot for slot in SLOTS if slot == start.slot or len(catalog.rows(slot))],
        "truth": set(_worn_with(catalog, start)),
        "fhn_alone": recommender.ranking.outfits == "fhn",
        # A bar runs from zero, which is not at the edge when some part is negative.
        "bar": lambda v: (
            f"left:{100 * (min(v, 0) - low) / span:.1f}%;width:{100 * abs(v) / span:.1f}%"
        ),
    }
