"""Train the garment finder: python -m garmrec.training.finder PHONE_PHOTOS [--device D]

PHONE_PHOTOS has a folder of photos per label. Backdrops come from scikit-image.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from skimage import data
from torch.nn import functional as F
from torch.utils.data import DataLoader

from garmrec import devices
from garmrec.catalog.drawn import painter
from garmrec.catalog.drawn.cuts import CUTS
from garmrec.training.finder import labels
from garmrec.training.finder.scenes import Scenes
from garmrec.vision import cleaning, decode, dinov2, finder


def fit(network: finder.Finder, scenes: Scenes, steps: int, device: torch.device) -> None:
    """Train on fresh scenes."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 3e-3, total_steps=steps, pct_start=0.1
    )
    loader = DataLoader(scenes, 24, num_workers=max(1, (os.cpu_count() or 2) - 1))
    for step, (photos, masks) in zip(range(steps), loader, strict=False):
        pictures = photos.to(device).permute(0, 3, 1, 2) / 255
        patches = F.dropout2d(dinov2.tokens(pictures, device).patches, 0.1)
        loss = F.binary_cross_entropy_with_logits(network(pictures, patches), masks.to(device))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.4f}", flush=True)


def main() -> None:
    """Two rounds: the first finder relabels the phone photos for the second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--steps", type=int, default=3000)
    options = parser.parse_args()
    device = torch.device(devices.resolve(options.device))
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    photos = [decode.decode(path.read_bytes()) for path in sorted(options.photos.glob("*/*.jpg"))]
    colours = [cleaning.rgb(photo) for photo in photos]
    drawn = [
        np.array(painter.paint(cut, rng.choice(list(painter.COLOURS)), pattern, rng))
        for cut in CUTS
        for pattern in (*painter.PATTERNS, "plain", "plain")
    ]
    # The other scikit-image photos are kept for measuring.
    scenery = [
        data.coffee(),
        data.rocket(),
        data.hubble_deep_field(),
        np.dstack([data.brick()] * 3),
    ]
    # Corners of the phone photos: real beds and floors, and parts of other clothes lying about.
    scenery = (
        scenery * 8
        + [rgb[: len(rgb) // 3, :140] for rgb in colours[::2]]
        + [rgb[-170:, -150:] for rgb in colours[1::2]]
    )
    network = finder.Finder().to(device)
    masks = labels.first_guess(colours, device)
    for steps, with_real in ((options.steps // 4, False), (options.steps, True)):
        cutouts = [cleaning.cut_out(*pair) for pair in zip(photos, masks, strict=True)]
        real = list(zip(colours, masks, strict=True)) if with_real else []
        fit(network, Scenes(drawn + cutouts, scenery, real), steps, device)
        if not with_real:
            pictures = finder.squashed(colours).to(device)
            logits = network(pictures, dinov2.tokens(pictures, device).patches).detach().cpu()
            with ThreadPoolExecutor() as pool:
                masks = list(pool.map(labels.refine, colours, logits.numpy()))
    finder.WEIGHTS.parent.mkdir(parents=True, exist_ok=True)
    save_file({k: v.half().cpu() for k, v in network.state_dict().items()}, finder.WEIGHTS)


if __name__ == "__main__":
    main()
