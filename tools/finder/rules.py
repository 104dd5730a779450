"""Fit the rules that read DINOv2's summary of a photo."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from garmrec.vision import cleaning, clutter, dinov2, finder, masks
from garmrec.vision.finder import subject
from garmrec.vision.finder_network import LABELS, PERSON, SummaryRules
from tools.finder.scenes import Scenes
from tools.finder.sources import Photo

_SCENES, _KNOWN_GARMENTS = 1000, 400
_RIDGE = 2


def fit(scenes: Scenes, phone: list[Photo], rng: np.random.Generator) -> SummaryRules:
    """From the phone photos, and from garments that lie on a plain backdrop.

    Garments before scenery would make the scenery itself seem familiar.
    """
    photos = [np.ascontiguousarray(np.rot90(p.rgb, turn)) for turn in (0, 1) for p in phone]
    slots = 2 * [photo.slot for photo in phone]
    while len(photos) < _SCENES:
        rgb, labels = scenes.draw()
        slot = subject({s: labels == label for s, label in LABELS.items() if label in labels})
        if slot and PERSON not in labels and cleaning.plain_outline(Image.fromarray(rgb)):
            photos.append(rgb)
            slots.append(slot)
    known = _summaries(photos)
    wanted = F.one_hot(torch.tensor([list(LABELS).index(slot) for slot in slots])).float()
    rule = torch.linalg.solve(known.T @ known + _RIDGE * torch.eye(dinov2.WIDTH), known.T @ wanted)
    others = [*_pages(rng), *(clutter.busy_backdrop(rng, 200, 200) for _ in range(40))]
    rules = SummaryRules(rule, known[:_KNOWN_GARMENTS], _summaries(others), torch.tensor(0))
    # Unrelated pictures lie near 0, so the bar is halfway to the usual garment that is not known.
    return rules._replace(bar=0.5 * rules.familiarity(known[_KNOWN_GARMENTS:]).median())


def _summaries(photos: list[np.ndarray]) -> Tensor:
    """As the first pass over each photo gives them."""
    found = []
    for rgb in photos:
        outline = cleaning.plain_outline(Image.fromarray(rgb))
        window, side = masks.first_window(outline), masks.first_side(outline)
        found.append(dinov2.tokens(finder.squashed([rgb[window]], side)).summary)
    return F.normalize(torch.cat(found))


def _pages(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blank frames, and pages of text."""
    for number in range(30):
        page = np.full((400, 400, 3), rng.choice([0, 30, 128, 245, 255]), np.uint8)
        for y in range(20, 400 if number > 9 else 0, int(rng.integers(14, 60))):
            words = "".join(rng.choice(list("abcdefghimnoprstu   "), 40))
            cv2.putText(page, words, (10, y), 0, 0.5, (int(255 - page[0, 0, 0]),) * 3)
        yield page
