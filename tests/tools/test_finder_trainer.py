import numpy as np
import pytest
import torch
from helpers import outfit_photo, photo
from skimage import data

from garmrec.vision import cleaning, finder
from garmrec.vision.finder_network import BACKDROP, CLASSES, LABELS, PERSON
from tools.finder import trainer
from tools.finder.scenes import Scenes
from tools.finder.sources import Photo


@pytest.mark.downloads
def test_the_finder_learns_from_scenes():
    picture, masks = outfit_photo(worn=True)
    rgb = np.asarray(picture)
    labels = np.where((rgb < 255).any(2), PERSON, BACKDROP).astype(np.uint8)
    for slot, mask in masks.items():
        labels[mask] = LABELS[slot]
    halves = {"top": np.s_[:260], "bottom": np.s_[205:]}
    worn = [Photo("", slot, rgb[rows], labels[rows], False) for slot, rows in halves.items()]
    shirt = photo("Shirt")
    phone = [Photo("", "top", np.asarray(shirt), cleaning.first_mask(shirt), False)]
    scenes = Scenes(worn, phone, [data.coffee()], seed=0)
    assert set(np.concatenate([np.unique(scenes.draw().labels) for _ in range(60)])) == set(
        range(CLASSES)
    )
    torch.manual_seed(0)
    batch = trainer.batch_of(scenes, finder.SMALL_SIDE // 2, torch.device("cpu"))
    network = trainer.fit([batch], 30, torch.device("cpu"))
    guessed, truth = (
        network(batch.pictures / 255, batch.patches.float()).argmax(1),
        batch.shares.argmax(1),
    )
    assert (guessed == truth)[truth != BACKDROP].float().mean() > 0.7
