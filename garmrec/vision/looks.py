"""What a photo seems to show. It does not depend on any catalog."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from garmrec.slots import Slot
from garmrec.vision import cleaning, features, masks
from garmrec.vision.backbones import Backbone
from garmrec.vision.finder import Segmentation, subject


class Look(NamedTuple):
    """A user's photo as the models see it."""

    cutout: np.ndarray
    features: np.ndarray
    #: The piece that the photo is of; None if it seems to show no garment.
    subject: Slot | None
    #: The masks of the pieces that can be cut out of it.
    pieces: dict[Slot, np.ndarray]


def look_at(
    photo: Image.Image, slot: Slot, backbone: Backbone, *, clean: bool = True, mirror: bool = False
) -> Look:
    """Cut out a photo's piece as a catalog's are cut out, and say what the photo shows.

    With `mirror`, its features are averaged with those of its mirror image.
    """
    (first,) = masks.first_passes([photo])
    if not clean:
        mask = cleaning.whole(photo)
    elif backbone.uses_finder:
        (mask,) = masks.for_slots([first], [slot])
    else:
        mask = first.plain_mask
    cutout = cleaning.cut_out(photo, mask)
    views = [cutout[None], features.mirrored(cutout[None])] if mirror else [cutout[None]]
    described = features.mean_of_views(*features.describe(np.concatenate(views), backbone))
    pieces = first.segmentation.pieces if clean and backbone.uses_finder else {}
    return Look(cutout, described, _subject(first.segmentation), pieces)


def slot_of(photo: Image.Image) -> Slot | None:
    """Only what it shows."""
    (first,) = masks.first_passes([photo])
    return _subject(first.segmentation)


def _subject(segmentation: Segmentation) -> Slot | None:
    return subject(segmentation.pieces) if segmentation.shows_garment else None
