"""A shop's export, or any other table of products.

Every table takes the same steps. Its shop's format unfolds it into rows that are complete in
themselves, each role gets a column, sizes collapse into colourways, and each of those gets a slot.
A format declares only the first step and its headers.
"""

import html
import re
from collections import Counter
from pathlib import Path

from garmrec.catalog.draft import Draft, Item, Report
from garmrec.catalog.importers import outfit_table, tables
from garmrec.catalog.importers.offers import OfferReader
from garmrec.catalog.importers.options import Options
from garmrec.catalog.importers.photo_cells import PhotoCells
from garmrec.catalog.importers.products import colourways, exports, product_types, roles
from garmrec.catalog.importers.products.colourways import Colourway, Variant
from garmrec.catalog.importers.products.exports import SHOPS, Export
from garmrec.catalog.importers.products.shop import PAGE, Shop
from garmrec.errors import GarmrecError, PhotoError


def read(paths: list[Path], options: Options, layout: str | None = None) -> tuple[str, Draft]:
    """The name of the format, and the draft of one export, which may come in several files."""
    draft = Draft(paths[0].parent.resolve())
    parts = [exports.read(path, draft.report, options) for path in paths]
    export = Export(parts[0].headers, [row for part in parts for row in part.rows])
    if not export.rows:
        raise GarmrecError(f"{paths[0].name} lists no products.")
    shop = SHOPS[layout] if layout else export.shop
    found = colourways.collapse(_variants(export, shop, draft, options), draft.report)
    others = _add_items(draft, found, options)
    draft.report.mapping = {"columns": options.findings.columns, "types": options.findings.types}
    if outfits_path := tables.find(draft.root, "outfits"):
        outfits = tables.Table(outfits_path, draft.report, options.encoding)
        outfit_table.read(draft, outfits, others, _aliases(found))
        outfits.report_unread_sheets()
    else:
        draft.report.notes.append("There is no outfits table, so there is nothing to train on.")
    return shop.name, draft


def _variants(export: Export, shop: Shop, draft: Draft, options: Options) -> list[Variant]:
    """The rows of what is sold, with their cells by role."""
    rows = shop.unfold(export.rows, draft.report)
    if not rows:
        raise GarmrecError(f"The table has nothing that is sold. {draft.report.main_causes()}")
    examples: dict[str, str] = {}
    for _, cells in rows:
        examples |= {key: cell for key, cell in cells.items() if cell and key not in examples}
    headers = export.headers | {
        key: shop.header_of(key) for key in examples if key and key not in export.headers
    }
    options.findings.examples = {
        header: examples[key] for key, header in headers.items() if key in examples
    }
    known = shop.columns
    if options.shop_address and roles.key(PAGE) in headers:
        known = known | {"link": (PAGE,)}
    chosen = _chosen_columns(headers, options, draft.report)
    columns = roles.assign(headers, rows, known=known, chosen=chosen)
    options.findings.columns = {role: headers[key] for role, key in columns.items()}
    if "image" not in columns:
        raise GarmrecError(
            "No column of the table seems to name photos. Say which does (--column image=HEADER). "
            f"It has: {', '.join(export.headers.values())}."
        )
    by_role = [
        (where, {role: _text(cells.get(key, "")) for role, key in columns.items()})
        for where, cells in rows
    ]
    offers = OfferReader(by_role, draft.report, site=options.shop_address)
    return [Variant(where, cells, offers.read(where, cells)) for where, cells in by_role]


def _chosen_columns(headers: dict[str, str], options: Options, report: Report) -> dict[str, str]:
    """The user's headers by role: those given now, and earlier ones that this table has."""
    given = roles.checked(options.columns)
    earlier = {role: h for role, h in options.remembered.columns.items() if role not in given}
    fitting = {role: h for role, h in earlier.items() if not h or roles.key(h) in headers}
    lacking = {role: header for role, header in earlier.items() if role not in fitting}
    _note_choices("Columns that are chosen as before", fitting, report)
    _note_choices("Columns that were chosen before, but that this table lacks", lacking, report)
    return fitting | given


def _chosen_slots(found: list[Colourway], options: Options, report: Report) -> dict[str, str]:
    """The user's slots by the keyword of their type. An earlier choice may fit no type today."""
    types = {tables.keyword(name): name for name in map(product_types.type_of, found)}
    given = product_types.checked(options.slots, types.values())
    earlier = options.remembered.slots.items()
    fitting = {types[key]: slot for key, slot in earlier if key in types and key not in given}
    _note_choices("Product types that go where they went before", fitting, report)
    return product_types.checked(fitting, types.values()) | given


def _note_choices(words: str, choices: dict[str, str], report: Report) -> None:
    if choices:
        pairs = ", ".join(f"{name}={value}" for name, value in choices.items())
        report.notes.append(f"{words}: {pairs}.")


def _text(cell: str) -> str:
    """Shops leave entities such as &trade; in names. In an address, a bare &copy=1 is none."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), cell)


def _add_items(draft: Draft, found: list[Colourway], options: Options) -> set[str]:
    """Add the tops, bottoms and shoes, and return the ids of all else."""
    chosen = _chosen_slots(found, options, draft.report)
    kinds = [product_types.by_words(colourway, chosen) for colourway in found]
    wanted = [one.photo for one, kind in zip(found, kinds, strict=True) if kind != "none"]
    photos, others, guessed = PhotoCells(draft, options, wanted), set(), 0
    spellings: dict[str, str] = {}
    for done, (colourway, kind) in enumerate(zip(found, kinds, strict=True), 1):
        options.progress("Finding slots", done, len(found))
        name = product_types.type_of(colourway)
        name = spellings.setdefault(name.casefold(), name)
        counts = options.findings.types.setdefault(name, {})
        photo = "" if kind == "none" else photos.photo(colourway.photo, colourway.id)
        if photo is None:
            continue
        try:
            slot = kind or product_types.by_photo(photo, draft.root, options)
        except (PhotoError, ValueError) as error:
            draft.report.skip(f"items with an unusable photo: {error}", colourway.id)
            continue
        counts[slot] = counts.get(slot, 0) + 1
        if slot == "none":
            others.add(colourway.id)
            why = "that are not a top, bottom or shoes" if kind else "that seem to show no garment"
            draft.report.skip(f"items {why}", f"{colourway.id} ({name})")
            continue
        guessed += kind is None
        item = Item(
            slot,
            colourway.id,
            photo=photo,
            text=colourway.name,
            category="" if name == product_types.NO_TYPE else name,
            colour=spellings.setdefault(colourway["colour"].casefold(), colourway["colour"]),
            group=colourway["group"],
            model=colourway.model,
            offer=colourway.offer,
        )
        draft.add(item)
    if guessed:
        draft.report.notes.append(f"The slots of {guessed:,} items were guessed from their photos.")
    _note_shared_photos(draft)
    _note_offers(draft)
    return others


def _note_shared_photos(draft: Draft) -> None:
    uses = Counter((item.model, item.photo) for item in draft.items.values() if item.model)
    if shared := sum(count for (_, photo), count in uses.items() if photo and count > 1):
        draft.report.notes.append(
            f"{shared:,} items share their photo with another colour of their product."
        )


def _note_offers(draft: Draft) -> None:
    """Both decide what is recommended, and an audience may be read off a type or a name."""
    offers = [item.offer for item in draft.items.values()]
    if sold_out := sum(offer.stock == "out" for offer in offers):
        draft.report.notes.append(f"Out of stock, and so not recommended: {sold_out:,}.")
    audiences = Counter(offer.audience or "unknown" for offer in offers)
    if set(audiences) - {"unknown"}:
        listed = ", ".join(f"{count:,} {name}" for name, count in audiences.most_common())
        draft.report.notes.append(f"Audiences: {listed}.")


def _aliases(found: list[Colourway]) -> dict[str, str]:
    """An outfit may name an item by the id of any of its sizes, or a one-colour product by its."""
    colours = Counter(colourway.model for colourway in found)
    aliases = {one.model: one.id for one in found if colours[one.model] == 1}
    uses = Counter(size["id"] for one in found for size in one.sizes)
    aliases |= {size["id"]: one.id for one in found for size in one.sizes if uses[size["id"]] == 1}
    return aliases | {one.id: one.id for one in found}
