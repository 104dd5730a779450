"""Fit `looks_like`: python -m garmrec.training.finder.looks PHONE_PHOTOS

It prints how often it is right on photos that it was not fitted on, by cross-validation.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from garmrec.catalog.drawn import painter
from garmrec.catalog.drawn.cuts import CUTS
from garmrec.slots import SLOTS
from garmrec.vision import backbones, cleaning, clutter, decode, features, finder, looks

LABELS = {
    "longsleeve": 0,
    "shirt": 0,
    "t-shirt": 0,
    "pants": 1,
    "shorts": 1,
    "skirt": 1,
    "shoes": 2,
}
_VIEWS = 6


def _summaries(photos: list[np.ndarray]) -> Tensor:
    return F.normalize(
        torch.cat([finder.summarise(photos[i : i + 16]) for i in range(0, len(photos), 16)])
    )


def _views(path: Path, rng: np.random.Generator) -> list[np.ndarray]:
    """As taken, mirrored, on its side both ways, and cut out on a studio and a busy backdrop."""
    photo = decode.decode(path.read_bytes())
    rgb = cleaning.rgb(photo)
    cutout = cleaning.cut_out(photo, features.see([photo], backbones.named("dinov2"))[0].mask)
    backdrops = (np.full((256, 192, 3), 238, np.uint8), clutter.busy_backdrop(rng, 256, 192))
    pasted = [clutter.paste(cutout, backdrop, rng)[0] for backdrop in backdrops]
    return [
        rgb,
        *(np.ascontiguousarray(v) for v in (rgb[:, ::-1], np.rot90(rgb), np.rot90(rgb, 3))),
        *pasted,
    ]


def _nothing(rng: np.random.Generator) -> list[np.ndarray]:
    """Pictures of no garment: backdrops, blank frames and pages of text."""
    pictures = [clutter.busy_backdrop(rng, 200, 200) for _ in range(40)]
    for i in range(30):
        page = np.full((400, 400, 3), rng.choice([0, 30, 128, 245, 255]), np.uint8)
        for y in range(20, 400 * (i > 9), int(rng.integers(14, 60))):
            words = "".join(rng.choice(list("abcdefghimnoprstu   "), 40))
            cv2.putText(page, words, (10, y), 0, 0.5, (int(255 - page[0, 0, 0]),) * 3)
        pictures.append(page)
    return pictures


def _fit(
    views: Tensor, slots: Tensor, drawn: Tensor, drawn_slots: Tensor, others: Tensor
) -> dict[str, Tensor]:
    known = torch.cat([views.flatten(0, 1), drawn])
    wanted = F.one_hot(torch.cat([slots.repeat_interleave(_VIEWS), drawn_slots])) - 1 / 3
    rule = torch.linalg.solve(known.T @ known + torch.eye(known.shape[1]), known.T @ wanted)
    garments = torch.cat([views[:, 0], views[:, 4], drawn])
    return {"slots": rule, "garments": garments, "others": others, "bar": torch.tensor(-1.0)}


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    paths = sorted(folder.glob("*/*.jpg"))
    slots = torch.tensor([LABELS[path.parent.name] for path in paths])
    views = torch.stack([_summaries(_views(path, rng)) for path in paths])
    cuts = [cut for cut in CUTS for _ in range(3)]
    white = np.full((256, 220, 3), 250, np.uint8)
    pictures = [
        np.array(painter.paint(cut, rng.choice(list(painter.COLOURS)), "plain", rng))
        for cut in cuts
    ]
    drawn = _summaries([clutter.paste(picture, white, rng, degrees=2)[0] for picture in pictures])
    rest = (
        drawn,
        torch.tensor([SLOTS.index(CUTS[cut].slot) for cut in cuts]),
        _summaries(_nothing(rng)),
    )
    right, familiar = [], []
    for fold in range(5):
        out = torch.arange(len(paths)) % 5 == fold
        weights = _fit(views[~out], slots[~out], *rest)
        right.append(looks.judge(views[out, 0], weights) == slots[out])
        familiar.append(looks.familiarity(views[out, 0], weights))
    weights = _fit(views, slots, *rest)
    # Unrelated pictures lie near 0, so the bar is halfway to the least familiar real photos.
    weights["bar"] = 0.5 * torch.cat(familiar).quantile(0.01)
    print(
        f"slot right, held out: {torch.cat(right).sum()} of {len(paths)}; bar {weights['bar']:.3f}"
    )
    save_file({name: value.half().contiguous() for name, value in weights.items()}, looks.WEIGHTS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
