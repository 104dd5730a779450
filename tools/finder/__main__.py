"""Train the garment finder: python -m tools.finder MAGENTO PHONE_PHOTOS SCENERY

MAGENTO holds Magento's sample photos, PHONE_PHOTOS a folder of photos per label, and SCENERY
photos of places without people. The weights replace the shipped ones.
"""

import argparse
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from skimage import data
from torch import Tensor

from garmrec import devices
from garmrec.vision import dinov2, finder, finder_network
from tools.finder import labels, rules, sources, trainer
from tools.finder.scenes import Scenes

_SIDES = (finder.SMALL_SIDE, finder.FULL_SIDE, finder.FULL_SIDE, 16 * dinov2.PATCH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("magento", "phone_photos", "scenery"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--scenes", type=int, default=19_200, help="each takes 0.5 MB of memory")
    parser.add_argument("--epochs", type=int, default=4)
    options = parser.parse_args()
    device = torch.device(devices.resolve(options.device))
    torch.manual_seed(0)

    print("Labelling photos", flush=True)
    worn = _for_training(labels.of_people(sources.magento(options.magento)))
    phone = _for_training(labels.of_lying_garments(sources.phone_photos(options.phone_photos)))
    scenes = Scenes(worn, phone, _scenery(options.scenery), seed=0)

    print("Drawing scenes", flush=True)
    sides = islice(cycle(_SIDES), max(1, options.scenes // trainer.BATCH))
    batches = [trainer.batch_of(scenes, side, device) for side in sides]
    _save(trainer.fit(batches, options.epochs, device).state_dict(), finder_network.NETWORK_WEIGHTS)
    _save(
        rules.fit(scenes, phone, np.random.default_rng(0))._asdict(), finder_network.RULES_WEIGHTS
    )


def _for_training(photos: list[sources.Photo]) -> list[sources.Photo]:
    return [photo for photo in photos if not photo.is_held_out]


def _scenery(folder: Path) -> list[np.ndarray]:
    """With four of scikit-image's photos. Its others are kept for measuring."""
    own = [np.asarray(Image.open(path).convert("RGB")) for path in sorted(folder.iterdir())]
    brick = np.dstack([data.brick()] * 3)
    return [*own, data.coffee(), data.rocket(), data.hubble_deep_field(), brick]


def _save(weights: dict[str, Tensor], path: Path) -> None:
    save_file({name: value.half().cpu().contiguous() for name, value in weights.items()}, path)


if __name__ == "__main__":
    main()
