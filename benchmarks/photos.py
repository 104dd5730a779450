"""How real photos fare: python benchmarks/photos.py [--catalog mango]

Prints how often `looks_like` is right, and the list metrics of test tops given as uploads.
"""

import argparse
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

import garmrec
from garmrec.cli import printing
from garmrec.evaluation import uploads
from garmrec.vision import decode, looks

#: scikit-image's photos that the finder was not trained on.
SCENERY = (
    "astronaut.png",
    "chelsea.png",
    "motorcycle_left.png",
    "grass.png",
    "gravel.png",
    "ihc.png",
)
OF_PEOPLE = ("astronaut.png", "camera.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", default="mango")
    parser.add_argument("--looks-only", action="store_true")
    options = parser.parse_args()
    bundled = Path(skimage.data.__file__).parent
    screenshots = sorted((Path(__file__).parent.parent / "assets").glob("*.webp"))
    photos = [path for path in sorted(bundled.glob("*.[pj][np]g")) if path.name not in OF_PEOPLE]
    others = [decode.decode(path.read_bytes()) for path in [*photos, *screenshots]]
    others += [Image.new("RGB", (640, 480), colour) for colour in ("white", "black", "tan", "navy")]
    print(
        f"No garment, and said so: {sum(looks.slot_of(p) is None for p in others)} of {len(others)}"
    )
    recommender = garmrec.load(options.catalog)
    catalog = recommender.catalog
    rows = np.random.default_rng(0).choice(len(catalog.items), 500, replace=False)
    slots = [looks.slot_of(decode.decode(catalog.photo(row))) for row in rows]
    right = sum(slot == catalog.slot_of(row) for slot, row in zip(slots, rows, strict=True))
    print(f"Catalog photos: {right} of 500 right, {slots.count(None)} called no garment")
    if not options.looks_only:
        scenery = [np.asarray(Image.open(bundled / name).convert("RGB")) for name in SCENERY]
        printing.scores(
            [score._asdict() for score in uploads.evaluate(recommender, scenery=scenery)]
        )


if __name__ == "__main__":
    main()
