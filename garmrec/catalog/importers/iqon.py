"""IQON3000: a folder per user and outfit. GP-BPR's three CSV files, if present, give the splits."""

import json
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import gpbpr
from garmrec.catalog.importers.options import Options, folders
from garmrec.slots import SLOTS, Slot

_CATEGORIES: dict[Slot, str] = {
    "top": "トップス Tシャツ ブラウス ニット カーディガン タンクトップ チュニック パーカー",
    "bottom": "スカート ロングスカート ロングパンツ ショートパンツ",
    "shoes": "靴 パンプス ブーツ スニーカー サンダル",
}
_SLOTS = {name: slot for slot, names in _CATEGORIES.items() for name in names.split()}
#: A user, a top and a bottom.
_Pair = tuple[str, str, str]


class _Wearing(NamedTuple):
    outfit: str
    shoes: str


def detect(root: Path) -> bool:
    return _users_folder(root) is not None


def read(root: Path, options: Options) -> Draft:
    draft = Draft(root)
    base = _users_folder(root) or root
    official = next(filter(gpbpr.detect, _table_places(root, base)), None)
    if official:
        gpbpr.add_official_rows(draft, official, options)
        draft.report.notes.append("Splits and negatives are GP-BPR's.")
    # The official rows give a few ids another slot than their category does.
    listed: set[Key] = set()
    for outfit in [*draft.outfits, *(question.outfit for question in draft.questions)]:
        listed.update((("top", outfit.top), ("bottom", outfit.bottom)))
    worn: dict[_Pair, list[_Wearing]] = defaultdict(list)
    users = [user for user in folders(base) if user.name.isdigit()]
    for done, user in enumerate(users):
        options.progress("Reading outfits", done + 1, len(users))
        for folder in folders(user.path):
            pieces = _pieces(draft, folder.path, folder.name, listed)
            if pieces is not None and not official:
                draft.wear(folder.name, pieces, user=user.name)
            elif pieces:
                tops, bottoms, shoes = ([i for s, i in pieces if s == slot] for slot in SLOTS)
                for top, bottom in product(tops, bottoms):
                    wearing = _Wearing(folder.name, shoes[0] if shoes else "")
                    worn[user.name, top, bottom].append(wearing)
    if official:
        _trace_official_rows(draft, worn)
    return draft


def _trace_official_rows(draft: Draft, worn: dict[_Pair, list[_Wearing]]) -> None:
    """The official rows are bare pairs. Give each the id and the shoes of its own outfit."""
    times: Counter[_Pair] = Counter()
    for row, outfit in enumerate(draft.outfits):
        pair = (outfit.user, outfit.top, outfit.bottom)
        if wearings := worn.get(pair):
            # A pair that was worn in several outfits has as many rows, and each takes the next.
            source, shoes = wearings[times[pair] % len(wearings)]
            draft.outfits[row] = outfit._replace(shoes=shoes, source=source)
            times[pair] += 1
    for pair in sorted(worn.keys() - times.keys()):
        draft.report.skip("pairs that the official rows do not list", " + ".join(pair[1:]))


def _pieces(draft: Draft, folder: str, name: str, listed: set[Key]) -> list[Key] | None:
    pieces = []
    try:
        path = Path(folder, f"{name}.json")
        for entry in [] if path.is_symlink() else json.loads(path.read_bytes())["items"]:
            item_id = str(entry["itemId"])
            category, _, colour = (
                part.strip() for part in entry["category x color"].partition("×")
            )
            slots = [s for s in _CATEGORIES if _SLOTS.get(category) == s or (s, item_id) in listed]
            if not slots:
                draft.report.skip("outfit entries that are not a top, bottom or shoes", item_id)
            for slot in slots:
                photo, text = f"{folder}/{item_id}_m.jpg", str(entry.get("itemName") or "")
                known = draft.items.get((slot, item_id))
                if known and not _has_photo(str(known.photo)):  # a later outfit may have a copy
                    draft.items[slot, item_id] = known._replace(photo=photo)
                pieces.append(draft.add(Item(slot, item_id, photo, text, category, colour)))
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        draft.report.skip("outfits with a missing or broken JSON file", name)
        return None
    return pieces


def _has_photo(path: str) -> bool:
    try:
        return Path(path).stat().st_size > 0
    except OSError:
        return False


def _users_folder(root: Path) -> Path | None:
    for base in (root, root / "IQON3000", root / "IQON3000" / "IQON3000"):
        users = [user for user in folders(base) if user.name.isdigit()] if base.is_dir() else []
        for user in users[:5]:
            if any(Path(s.path, f"{s.name}.json").exists() for s in folders(user.path)):
                return base
    return None


def _table_places(root: Path, base: Path) -> list[Path]:
    return [place for place in (root, root / "data", base) if place.is_dir()]
