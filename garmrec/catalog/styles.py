"""Simulated profiles for a catalog without users: each owns the outfits of one style."""

import re

import numpy as np
import pandas as pd
lazy import cv2

lazy from garmrec.vision import cleaning, decode

_MOST = 8
_LEAST_OUTFITS = 12


def simulate(outfits: pd.DataFrame, items: pd.DataFrame, tones: np.ndarray) -> pd.Series:
    """Name each outfit's style after its bottom: a category, split by tone where it is common.

    Only training outfits decide which styles exist. An outfit of none of them gets ''.
    """
    bottoms = outfits["bottom"].to_numpy()
    train = (outfits["split"] == "train").to_numpy()
    category = pd.Series(items["category"].to_numpy(object)[bottoms], outfits.index)
    category = category.str.replace(r"([a-rt-z])$", r"\1s", regex=True)
    share = category.map(category[train].value_counts(normalize=True)).fillna(0)
    toned = pd.Series(tones[bottoms], outfits.index) + " " + category.replace("", "bottoms")
    style = toned.where((share > 0.2) | (category == ""), category).str.capitalize()
    sizes = style[train].value_counts().head(_MOST)
    kept = sizes[sizes >= max(_LEAST_OUTFITS, 0.04 * train.sum())].index
    return style.where(style.isin(kept) & (len(kept) > 1), "")


def tone(photo: bytes) -> str:
    """Blue, colourful, dark or light: how a garment reads from across a room."""
    picture = decode.decode(photo)
    picture.thumbnail((160, 160))
    mask = cleaning.first_mask(picture)
    lab = cv2.cvtColor(cleaning.rgb(picture) / np.float32(255), cv2.COLOR_RGB2Lab)[mask > 0]
    if np.median(lab[:, 2]) < -6 and abs(np.median(lab[:, 1])) < 8 and np.median(lab[:, 0]) > 22:
        return "blue"
    if np.median(np.hypot(lab[:, 1], lab[:, 2])) > 17:
        return "colourful"
    return "dark" if np.median(lab[:, 0]) < 48 else "light"


def user_id(style: str) -> str:
    """An id that says it is simulated."""
    return "sim-" + re.sub(r"\W+", "-", style.casefold()).strip("-")
