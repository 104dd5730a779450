"""Write made-up data in the IQON3000 layout: python benchmarks/generate.py FOLDER [--scale 0.1]

At scale 1 it has 310,000 outfits, 670,000 items and 3,500 users. The photos are tiny swatches.
"""

import argparse
import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

CATEGORIES = (
    "トップス ニット ブラウス パーカー",
    "スカート ロングパンツ ショートパンツ",
    "パンプス ブーツ スニーカー",
)
COLOURS = {
    "黒": (20, 20, 20),
    "白": (235, 235, 235),
    "赤": (190, 40, 40),
    "青": (50, 80, 170),
    "緑": (60, 130, 70),
}


def swatches(rng):
    """For each colour, a few hundred JPEG files."""
    found = []
    for colour in COLOURS.values():
        found.append([])
        for _ in range(300):
            file, shade = (
                io.BytesIO(),
                (rng.normal(colour, 15, (4, 4, 3))).clip(0, 255).astype(np.uint8),
            )
            Image.fromarray(shade).resize((24, 24)).save(file, "JPEG", optimize=True)
            found[-1].append(file.getvalue())
    return found


def generate(root, scale):
    rng = np.random.default_rng(0)
    photos, names = swatches(rng), list(COLOURS)
    outfits, each, users = int(310_000 * scale), int(670_000 * scale / 3), int(3500 * scale)
    for outfit in range(outfits):
        user = int(rng.integers(users))
        folder = root / "IQON3000" / str(user) / str(outfit)
        folder.mkdir(parents=True)
        entries = []
        for slot, kinds in enumerate(map(str.split, CATEGORIES)):
            number = outfit if outfit < each else int(each * rng.random() ** 3)
            item, colour = 3 * number + slot, number % len(names)
            label = f"{kinds[number % len(kinds)]} × {names[colour]}"
            entries.append(
                {"itemId": item, "itemName": f"{label} {item}", "category x color": label}
            )
            # Bytes after the end of a JPEG are ignored, and make each item's file its own.
            (folder / f"{item}_m.jpg").write_bytes(photos[colour][item % 300] + str(item).encode())
        content = {"setId": outfit, "user": user, "items": entries}
        (folder / f"{outfit}.json").write_text(
            json.dumps(content, ensure_ascii=False), encoding="utf-8"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    generate(options.folder, options.scale)
