"""What a photo seems to show. It does not depend on any catalog."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from garmrec.slots import Slot
from garmrec.vision import cleaning, features, isolating
from garmrec.vision.backbones import Backbone
from garmrec.vision.finder import Sight
from garmrec.vision.pieces import subject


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
    (first,) = isolating.survey([photo])
    if not clean:
        mask = cleaning.whole(photo)
    elif backbone.uses_finder:
        (mask,) = isolating.masks([first], [slot])
    else:
        mask = cleaning.first_mask(photo)
    cutout = cleaning.cut_out(photo, mask)
    views = [cutout[None], features.mirrored(cutout[None])] if mirror else [cutout[None]]
    described = features.mean_of_views(*features.describe(np.concatenate(views), backbone))
    pieces = first.sight.pieces if clean and backbone.uses_finder else {}
    return Look(cutout, described, _subject(first.sight), pieces)


def slot_of(photo: Image.Image) -> Slot | None:
    """Only what it shows."""
    (first,) = isolating.survey([photo])
    return _subject(first.sight)


def _subject(sight: Sight) -> Slot | None:
    return subject(sight.pieces) if sight.shows_garment else None
