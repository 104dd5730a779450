"""How well worn garments are found: python -m benchmarks.finding DATA [--catalog mango]

DATA holds magento/ and phone-photos/. Only what the finder was not trained on is used.
"""

import argparse
import io
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import torch
from PIL import Image

import garmrec
from garmrec.vision import cleaning, decode, looks, masks
from garmrec.vision.backdrop import disc, solid
from garmrec.vision.finder import subject
from garmrec.vision.finder_network import LABELS, PERSON
from tools.finder import labels, sources
from tools.finder.labels import overlap
from tools.finder.scenes import Scenes

SCENERY = ("motorcycle_left.png", "grass.png", "gravel.png", "ihc.png")
SCENES = 300


def report(name, cases):
    """Cases are a photo, the slot that it is of, and that piece's true mask."""
    right, overlaps = 0, []
    for rgb, slot, truth in cases:
        photo = Image.fromarray(rgb)
        right += looks.slot_of(photo) == slot
        (mask,) = masks.for_slots(masks.first_passes([photo]), [slot])
        overlaps.append(overlap(mask, truth))
    print(f"{name}: {right} of {len(overlaps)} slots right, mean IoU {np.mean(overlaps):.3f}")


def as_labelled(photos):
    return [(photo.rgb, photo.slot, photo.labels == LABELS[photo.slot]) for photo in photos]


def by_colours(folder, worn):
    """Each colour of a product, with the pixels that differ between its colours as the mask.

    A product is left out if that mask is far from SAM's: the other piece was recoloured too, or
    only a part of this one.
    """
    cases = []
    for photo in (photo for photo in worn if photo.name.endswith("main")):
        paths = sorted(folder.rglob(f"{photo.name.split('-')[0]}-*_main.jpg"))
        colours = [cleaning.rgb(decode.decode(path.read_bytes())) for path in paths]
        differs = np.ptp([cv2.GaussianBlur(rgb, (0, 0), 0.7) for rgb in colours], 0).max(2) > 20
        mask = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_CLOSE, disc(1))
        mask = solid(mask, fill=False)
        if overlap(mask, photo.labels == LABELS[photo.slot]) > 0.8:
            cases += [(rgb, photo.slot, mask) for rgb in colours]
    return cases


def made_up(worn, phone):
    """Scenes of people, in prints and before other backdrops, that are of their top."""
    bundled = Path(skimage.data.__file__).parent
    scenery = [np.asarray(Image.open(bundled / name).convert("RGB")) for name in SCENERY]
    scenes, cases = Scenes(worn, phone, scenery, seed=1), []
    while len(cases) < SCENES:
        rgb, truth = scenes.draw()
        pieces = {slot: truth == label for slot, label in LABELS.items() if label in truth}
        if PERSON in truth and subject(pieces) == "top":
            cases.append((rgb, "top", pieces["top"]))
    return cases


def shared_bottoms(recommender, worn):
    """A top's cut-out on white stands in for its flat photo."""

    def bottoms(rgb):
        file = io.BytesIO()
        Image.fromarray(rgb).save(file, "PNG")
        answer = recommender.recommend(recommender.photo(file.getvalue()))
        return {outfit.ids["bottom"] for outfit in answer.outfits}

    def flat(photo):
        return np.where(photo.labels[..., None] == LABELS["top"], photo.rgb, np.uint8(255))

    tops = {photo.name: photo for photo in worn if photo.slot == "top"}
    as_worn = {name: bottoms(photo.rgb) for name, photo in tops.items()}
    as_flat = {name: bottoms(flat(photo)) for name, photo in tops.items()}
    fronts = [name for name in tops if name.endswith("main")]
    pairs = {
        "its own cut-out": [(name, name) for name in tops],
        "the cut-out of its other side": [
            (one, other)
            for one in tops
            for other in tops
            if one != other and one.rsplit("_")[0] == other.rsplit("_")[0]
        ],
        "an unrelated top's cut-out": list(combinations(fronts, 2)),
    }
    for name, own in pairs.items():
        shared = np.mean([len(as_worn[one] & as_flat[other]) for one, other in own])
        print(f"A worn top and {name}: {shared:.1f} of ten bottoms, over {len(own)} pairs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--catalog", default="mango")
    options = parser.parse_args()
    torch.manual_seed(0)
    magento, phone = options.data / "magento", options.data / "phone-photos"
    worn = labels.of_people([photo for photo in sources.magento(magento) if photo.is_held_out])
    lying = labels.of_lying_garments([p for p in sources.phone_photos(phone) if p.is_held_out])
    report("Worn, against the colours' masks", by_colours(magento, worn))
    report("Worn, against model-labelled masks", as_labelled(worn))
    report("Made-up scenes of the same people", made_up(worn, lying))
    report("Phone photos, against model-labelled masks", as_labelled(lying))
    shared_bottoms(garmrec.load(options.catalog), worn)


if __name__ == "__main__":
    main()
