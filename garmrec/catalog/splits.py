"""Splits by top model, so that no colour of a held-out top is trained on."""

import zlib

import numpy as np
import pandas as pd

from garmrec.catalog.catalog import Catalog


def assign(outfits: pd.DataFrame, items: pd.DataFrame) -> pd.Series:
    """Fill in the missing splits: 70% train, 10% valid, 20% test, by a hash of the top's model."""
    models = items["model"].to_numpy(object)[outfits["top"]]
    given = outfits["split"].where(outfits["split"] != "")
    like_its_model = given.groupby(models).transform("first")
    bucket = _bucket(models, 10)
    drawn = np.where(bucket < 7, "train", np.where(bucket < 8, "valid", "test"))
    splits = given.fillna(like_its_model).fillna(pd.Series(drawn, outfits.index))
    if not (splits == "train").any():  # a handful of outfits can all fall outside it
        splits = given.fillna("train")
    return splits.astype(str)


def fold(catalog: Catalog, number: int, folds: int) -> Catalog:
    """The catalog without its test outfits, and with one fold of the rest as `valid`."""
    outfits = catalog.split("train", "valid").copy()
    models = catalog.items["model"].to_numpy(object)[outfits["top"]]
    outfits["split"] = np.where(_bucket(models + "/fold", folds) == number, "valid", "train")
    folded = Catalog(catalog.manifest, outfits=outfits)
    folded.questions = catalog.questions.iloc[:0]
    return folded


def _bucket(names: np.ndarray, count: int) -> np.ndarray:
    return np.array([zlib.crc32(name.encode()) % count for name in names], int)
