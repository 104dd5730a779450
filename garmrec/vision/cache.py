"""Masks and features, keyed by photo content, backbone and preprocessing version."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Literal, NamedTuple

import cv2
import numpy as np

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.vision import cleaning
from garmrec.vision.backbones import Backbone
from garmrec.vision.features import PhotoFeatures

_TABLE = "CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, mask BLOB, features BLOB)"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_KEYS_A_QUERY = 900


class _Entry(NamedTuple):
    key: str
    mask: bytes
    features: bytes


class FeatureCache:
    """Safe to share between threads and processes, and to delete.

    A damaged file is thrown away. What the disk will not take is held in memory instead.
    """

    def __init__(self, backbone: Backbone) -> None:
        name = f"features-{backbone.cache_key}-{cleaning.VERSION}.db"
        self.path = workspace.home() / "cache" / name
        self._unstored: dict[str, _Entry] = {}

    def missing(self, keys: Sequence[str]) -> np.ndarray:
        """Which of the keys have no entry."""
        # Reading each entry to its end finds damage now, while it can still be computed again.
        stored = self._stored("length(CAST(features AS TEXT))", keys)
        return np.array([key not in stored and key not in self._unstored for key in keys], bool)

    def put(self, keys: Sequence[str], photos: Sequence[PhotoFeatures]) -> None:
        entries = [
            _Entry(key, _png(one.mask), one.features.tobytes())
            for key, one in zip(keys, photos, strict=True)
        ]
        try:
            with self._open() as database:
                database.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", entries)
        except sqlite3.Error, OSError:
            self._unstored |= dict(zip(keys, entries, strict=True))

    def features(self, keys: Sequence[str]) -> np.ndarray:
        blobs = self._column("features", keys)
        return np.frombuffer(bytearray().join(blobs), np.float16).reshape(len(keys), -1)

    def masks(self, keys: Sequence[str]) -> list[np.ndarray]:
        blobs = self._column("mask", keys)
        return [cv2.imdecode(np.frombuffer(blob, np.uint8), 0) // 255 for blob in blobs]

    def _column(self, column: Literal["mask", "features"], keys: Sequence[str]) -> list[bytes]:
        found = self._stored(column, keys)
        found |= {
            key: getattr(self._unstored[key], column) for key in keys if key in self._unstored
        }
        if any(key not in found for key in keys):
            raise GarmrecError(
                "The cache of photo features was damaged or deleted while in use. Try again, and "
                "it will be rebuilt."
            )
        return [found[key] for key in keys]

    def _stored(self, column: str, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        try:
            with self._open() as database:
                for start in range(0, len(keys), _KEYS_A_QUERY):
                    part = list(keys[start : start + _KEYS_A_QUERY])
                    marks = ",".join("?" * len(part))
                    query = f"SELECT key, {column} FROM seen WHERE key IN ({marks})"
                    found.update(database.execute(query, part))
        except sqlite3.Error, OSError:
            return {}
        return found

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=300)) as database, database:
                database.execute(_TABLE)
                yield database
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                with suppress(OSError):
                    self.path.unlink()
            raise


def _png(mask: np.ndarray) -> bytes:
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
