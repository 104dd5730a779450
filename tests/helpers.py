import csv
import io
import itertools
import json
import math
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is not here")
GARMREC = [sys.executable, "-m", "garmrec"]


def photo(cut="Jumper", colour="red", pattern="plain", size=(320, 400)):
    """A drawn garment on a studio backdrop."""
    from garmrec.catalog.drawn import painter

    garment = painter.paint(cut, colour, pattern, np.random.default_rng(0))
    picture = Image.new("RGB", size, "white")
    picture.paste(garment, ((size[0] - 256) // 2, (size[1] - 256) // 2), garment)
    return picture


def outfit_photo(*, worn, backdrop="white"):
    """A red top, blue jeans and brown boots, drawn on a figure or lying apart, and their masks."""
    from PIL import ImageDraw

    from garmrec.catalog.drawn import painter

    picture, masks = Image.new("RGB", (300, 448), backdrop), {}
    if worn:
        skin, draw = (205, 150, 115), ImageDraw.Draw(picture)
        draw.rectangle((139, 55, 161, 95), skin)
        draw.ellipse((124, 8, 176, 62), (60, 40, 25))
        draw.ellipse((128, 18, 172, 74), skin)
        for x in (-1, 1):
            draw.line((150 + 50 * x, 120, 150 + 62 * x, 175, 150 + 60 * x, 235), skin, 17)
            draw.ellipse((147 + 9 * x, 39, 153 + 9 * x, 43), (40, 30, 30))
        draw.line((143, 61, 157, 61), (150, 70, 70), 3)
    pieces = [
        ("shoes", "Boots", "brown", (110, 385, 80, 58) if worn else (190, 330, 105, 105)),
        ("bottom", "Jeans", "blue", (35, 185, 230, 225) if worn else (-20, 205, 235, 235)),
        ("top", "T-shirt", "red", (72, 55, 156, 175) if worn else (45, -5, 210, 210)),
    ]
    for slot, cut, colour, (left, top, *size) in pieces:
        layer = Image.new("RGBA", picture.size)
        garment = painter.paint(cut, colour, "plain", np.random.default_rng(0))
        layer.paste(garment.resize(size), (left, top))
        picture.paste(layer, mask=layer)
        covered = np.asarray(layer)[..., 3] > 127
        masks = {under: mask & ~covered for under, mask in masks.items()} | {slot: covered}
    return picture, masks


def encoded(picture, format="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def swatch(number):
    """A tiny JPEG that differs for each number."""
    colour = tuple(np.random.default_rng(number).integers(256, size=3).tolist())
    return encoded(Image.new("RGB", (16, 16), colour))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.write_bytes(content)
    return path


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_tables(folder, counts=(60, 44, 16), outfits=700):
    from garmrec.catalog.drawn import wardrobe

    draft = wardrobe.draw(counts=counts, outfits=outfits)
    items = [["id", "slot", "image", "text", "category", "colour"]]
    for item in draft.items.values():
        write(folder / "photos" / f"{item.id}.webp", item.photo)
        items.append(
            [item.id, item.slot, f"photos/{item.id}.webp", item.text, item.category, item.colour]
        )
    outfits = [["outfit", "item", "user"]]
    for number, outfit in enumerate(draft.outfits):
        outfits += [
            [number, piece, outfit.user[4:]] for piece in (outfit.top, outfit.bottom, outfit.shoes)
        ]
    write_csv(folder / "items.csv", items)
    write_csv(folder / "outfits.csv", outfits)
    return folder


def command(*arguments, **options):
    return subprocess.run(
        [*GARMREC, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.03)
    return value


def walk(scores, k, repeats=1, clash=lambda row, shown: False):
    """The answer's definition, by brute force, on a (rows, columns) table; -inf is not allowed.

    `clash` says whether a row cannot follow the shown ones.
    """
    allowed = np.isfinite(scores)
    if not allowed.any():
        return []
    ranking = sorted((-s, r, c) for (r, c), s in np.ndenumerate(scores) if np.isfinite(s))
    k = min(k, allowed.any(1).sum())
    least = min(k, max(repeats, math.ceil(k / allowed.any(0).sum())))
    for repeats, varied in itertools.product(range(least, k + 1), (True, False)):
        shown = []
        for score, row, column in ranking:
            rows = [r for r, _, _ in shown]
            if row in rows or sum(column == c for _, c, _ in shown) >= repeats:
                continue
            if not (varied and clash(row, rows)):
                shown.append((row, column, -score))
            if len(shown) == k:
                return shown
    return shown
