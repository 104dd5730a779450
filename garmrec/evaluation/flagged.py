"""Which of the flagged outfits a method still shows."""

from typing import Literal

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import outfit_lists
from garmrec.recommender.method import Method
from garmrec.workspace.flags import Flag

#: `unknown` is for a flag on an uploaded photo, or on a piece that has left the catalog.
Standing = Literal["shown", "other shoes", "gone", "unknown"]


def standings(method: Method, flags: list[Flag]) -> list[Standing]:
    """For each flag, whether its outfit is among the ten for its top and user, with no filter."""
    outfits = [_outfit(method.catalog, flag) for flag in flags]
    known = [place for place, outfit in enumerate(outfits) if outfit is not None]
    found: list[Standing] = ["unknown"] * len(flags)
    if known:
        flagged = np.array([outfits[place] for place in known])
        lists = outfit_lists.listed(method, flagged)
        for place, outfit, listed in zip(known, flagged, lists, strict=True):
            found[place] = _standing(outfit, listed)
    return found


def _standing(outfit: np.void, listed: np.ndarray) -> Standing:
    with_bottom = listed[listed["bottom"] == outfit["bottom"]]
    if not len(with_bottom):
        return "gone"
    same_shoes = outfit["shoes"] == ABSENT or outfit["shoes"] in with_bottom["shoes"]
    return "shown" if same_shoes else "other shoes"


def _outfit(catalog: Catalog, flag: Flag) -> np.ndarray | None:
    rows = {str(slot): catalog.find(slot, item, follow=False) for slot, item in flag.pieces.items()}
    if flag.uploads or ABSENT in rows.values():
        return None
    return records.of_columns(**rows, user=catalog.user_ids.rows(flag.user))
