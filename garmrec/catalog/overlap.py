"""Held-out outfits that a model has in effect been trained on.

A source outfit with two tops becomes an outfit for each, and those can land in different splits.
Its bottom and shoes are then no longer unseen. A source can also repeat an outfit across splits.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.catalog.catalog import Catalog

#: Test is kept apart from valid too, so that all runs are scored on the same cases.
_SEEN_BEFORE = {"valid": ("train",), "test": ("train", "valid")}


class Split(NamedTuple):
    """A split's outfits that can be scored, and those that cannot."""

    outfits: pd.DataFrame
    left_out: pd.DataFrame


def held_out(catalog: Catalog, split: str) -> Split:
    """A pair is left out if an outfit with it copies a seen one, or shares its source with one."""
    own, seen = catalog.split(split), catalog.split(*_SEEN_BEFORE[split])
    tainted = pair_keys(seen)
    if (sources := catalog.sources) is not None:
        numbers = pd.factorize(sources["source"])[0]  # numbers are compared far faster than text
        seen_numbers = numbers[sources["outfit"].isin(seen.index)]
        sharing = sources["outfit"][np.isin(numbers, seen_numbers)]
        tainted = np.r_[tainted, pair_keys(own[own.index.isin(sharing)])]
    overlaps = np.isin(pair_keys(own), tainted)
    return Split(own[~overlaps], own[overlaps])


def pair_keys(outfits: pd.DataFrame) -> np.ndarray:
    """One number for each outfit's top and bottom."""
    return (outfits["top"].to_numpy(np.int64) << 32) + outfits["bottom"].to_numpy(np.int64)
