"""Nearest neighbours by cosine, with faiss in this process or, on macOS, in one of its own."""

import os
import subprocess
import sys
import threading
import weakref
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.arrays import unit
from garmrec.errors import GarmrecError
from garmrec.rows import ABSENT, gather
from garmrec.search import faiss_worker


class Nearest:
    """An index of vectors. `GARMREC_FAISS` is `apart` or `inside` to override where it lives.

    Equal vectors, as from one photo under several ids, are held once and found in their order.
    """

    def __init__(self, vectors: np.ndarray) -> None:
        as_bytes = np.array([row.tobytes() for row in vectors], object)
        #: Equal vectors are a family, and the index holds one vector for each family.
        self._family = pd.factorize(as_bytes)[0]
        self._families = _Families.of(self._family, np.argsort(self._family, kind="stable"))
        first_members = self._families.members[self._families.starts]
        where = os.environ.get("GARMREC_FAISS", "inside" if sys.platform == "linux" else "apart")
        index = faiss_worker.Index if where == "inside" else _Apart
        self._index = index(unit(vectors[first_members].astype(np.float32)))

    def search(
        self, queries: np.ndarray, count: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cosines and places of each query's neighbours among the allowed; absent if too few."""
        families, mask = self._families, np.zeros(0, bool)
        if allowed is not None:
            families = _Families.of(self._family, families.members[allowed[families.members]])
            mask = families.sizes > 0
        similarity, found = self._index.search(unit(queries.astype(np.float32)), count, mask)
        # Each family that was found fills as many ranks as it has members.
        sizes, ranks = gather(families.sizes, found), np.arange(count)
        ranks_filled = sizes.cumsum(1)
        filled_by = (ranks_filled[:, :, None] <= ranks).sum(1)
        query, rank = np.nonzero(filled_by < count)
        neighbour = filled_by[query, rank]
        turn = rank - (ranks_filled - sizes)[query, neighbour]
        places = np.full(found.shape, ABSENT)
        places[query, rank] = families.members[families.starts[found[query, neighbour]] + turn]
        return np.take_along_axis(similarity, filled_by.clip(max=count - 1), 1), places


class _Families(NamedTuple):
    """The vectors' places, family after family, and where each family starts among them."""

    members: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, family: np.ndarray, members: np.ndarray) -> "_Families":
        sizes = np.bincount(family[members], minlength=family.max() + 1)
        return cls(members, sizes.cumsum() - sizes, sizes)


class _Apart:
    def __init__(self, vectors: np.ndarray) -> None:
        command = [sys.executable, "-P", faiss_worker.__file__]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin and process.stdout
        self._to, self._from, self._turn = process.stdin, process.stdout, threading.Lock()
        weakref.finalize(self, process.communicate)
        faiss_worker.send(self._to, vectors)

    def search(self, queries: np.ndarray, count: int, allowed: np.ndarray) -> list[np.ndarray]:
        with self._turn:
            try:
                faiss_worker.send(self._to, queries, np.array(count), allowed)
                answer = faiss_worker.receive(self._from)
            except OSError:
                answer = []
        if not answer:
            raise GarmrecError("The search process has stopped. Start garmrec again.")
        return answer
