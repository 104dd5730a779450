"""Masks and features, keyed by photo content, backbone and preprocessing version."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from garmrec.store import workspace
from garmrec.vision import cleaning
from garmrec.vision.features import Backbone, Seen


class FeatureCache:
    """Safe to share between threads and processes, and to delete."""

    def __init__(self, backbone: Backbone) -> None:
        self.path: Path = workspace.folder("cache") / f"features-{backbone}-{cleaning.VERSION}.db"
        with self._open() as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, mask BLOB, features BLOB)"
            )

    def missing(self, keys: Sequence[str]) -> np.ndarray:
        """Which of the keys have no entry."""
        return np.array([value is None for value in self._column("1", keys)], bool)

    def put(self, keys: Sequence[str], seen: Sequence[Seen]) -> None:
        rows = [
            (
                key,
                cv2.imencode(".png", s.mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes(),
                s.features.tobytes(),
            )
            for key, s in zip(keys, seen, strict=True)
        ]
        with self._open() as database:
            database.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", rows)

    def features(self, keys: Sequence[str]) -> np.ndarray:
        blobs = self._column("features", keys)
        return np.frombuffer(bytearray().join(blobs), np.float16).reshape(len(keys), -1)

    def masks(self, keys: Sequence[str]) -> list[np.ndarray]:
        blobs = self._column("mask", keys)
        return [cv2.imdecode(np.frombuffer(blob, np.uint8), 0) // 255 for blob in blobs]

    def _column(self, column: str, keys: Sequence[str]) -> list:
        found: dict[str, object] = {}
        with self._open() as database:
            for start in range(0, len(keys), 900):
                part = list(keys[start : start + 900])
                marks = ",".join("?" * len(part))
                query = f"SELECT key, {column} FROM seen WHERE key IN ({marks})"
                found.update(database.execute(query, part))
        return [found.get(key) for key in keys]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=300)) as database, database:
            yield database
