"""Flags on outfits: making one of what a board shows, and showing them."""

from contextlib import suppress

from markupsafe import Markup

from garmrec.arrays import ABSENT
from garmrec.errors import GarmrecError
from garmrec.evaluation import flagged
from garmrec.recommender.answer import UPLOADED, Outfit
from garmrec.recommender.method import Answer, Method
from garmrec.report import html, pictures
from garmrec.slots import SLOTS, Slot
from garmrec.workspace import flags, formats
from garmrec.workspace.flags import Flag

_STANDINGS = {
    "shown": "Still among the ten outfits.",
    "other shoes": "The top and bottom are still shown together, with other shoes.",
    "gone": "Not among the ten outfits now.",
    "unknown": "Its question cannot be put to this method, or a piece has left the catalog.",
}


def of(answer: Answer, outfit: Outfit, reason: str = "") -> Flag:
    """The flag that this outfit would get."""
    catalog, start = answer.method.catalog, answer.start
    uploads: dict[Slot, str] = {}
    if start.row == UPLOADED:
        uploads[start.slot] = pictures.item(catalog, UPLOADED, start).src
    pieces = outfit.ids | {slot: formats.digest(picture) for slot, picture in uploads.items()}
    run = answer.method.run_id
    return Flag(catalog.manifest.uid, pieces, reason.strip(), run, answer.query, uploads)


def on(answer: Answer, outfit: Outfit) -> Flag | None:
    """The stored flag on an outfit. A damaged one does not stop a board."""
    wanted = of(answer, outfit)
    with suppress(GarmrecError):
        return flags.find(wanted.catalog, wanted.pieces)
    return None


def gallery(method: Method, listed: list[Flag]) -> Markup:
    """Flags in pictures, each with whether the method still shows its outfit."""
    standings = flagged.standings(method, listed)
    shown = [
        {
            "id": flag.id,
            "can_open": standing != "unknown",
            "reason": flag.reason,
            "pieces": _pictures(method, flag),
            "standing": _STANDINGS[standing],
        }
        for flag, standing in zip(listed, standings, strict=True)
    ]
    return html.render("flags", flags=shown)


def still_shown(listed: list[Flag], methods: dict[str, Method]) -> str:
    """How many of the flagged outfits each of these named methods still shows, in sentences."""
    said = []
    for name, method in methods.items():
        standings = flagged.standings(method, listed)
        unknown = standings.count("unknown")
        if total := len(listed) - unknown:
            text = f"“{name}” still shows {standings.count('shown')} of the {total} flagged outfits"
            if others := standings.count("other shoes"):
                text += f", and {others} more with other shoes"
            said.append(f"{text}.")
        if unknown:
            said.append(f"Flags that “{name}” cannot be asked about are not counted ({unknown}).")
    return " ".join(said)


def _pictures(method: Method, flag: Flag) -> list[pictures.Shown]:
    shown = []
    for slot in (slot for slot in SLOTS if slot in flag.pieces):
        if flag.uploads.get(slot, "").startswith("data:image/jpeg;base64,"):
            shown.append(pictures.Shown(slot, "", "An uploaded photo", flag.uploads[slot]))
        elif (row := method.catalog.find(slot, flag.pieces[slot])) != ABSENT:
            shown.append(pictures.item(method.catalog, row))
    return shown
