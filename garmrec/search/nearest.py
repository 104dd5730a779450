"""Nearest neighbours by cosine, with faiss in this process or, on macOS, in one of its own."""

import os
import subprocess
import sys
import threading
import weakref

import numpy as np
import pandas as pd

from garmrec.arrays import unit
from garmrec.errors import GarmrecError
from garmrec.search import faiss_worker


class Nearest:
    """An index of vectors. `GARMREC_FAISS` is `apart` or `inside` to override where it lives.

    Equal vectors, as from one photo under several ids, are held once and found in their order.
    """

    def __init__(self, vectors: np.ndarray) -> None:
        self._kinds, distinct = pd.factorize(np.array([row.tobytes() for row in vectors], object))
        self._members = np.argsort(self._kinds, kind="stable")
        self._sizes = np.bincount(self._kinds, minlength=len(distinct) + 1)  # the last is for -1
        self._ends = self._sizes.cumsum()
        first = self._members[(self._ends - self._sizes)[:-1]]
        where = os.environ.get("GARMREC_FAISS", "inside" if sys.platform == "linux" else "apart")
        index = faiss_worker.Index if where == "inside" else _Apart
        self._index = index(unit(vectors[first].astype(np.float32)))

    def search(
        self, queries: np.ndarray, count: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cosines and places of each query's neighbours among the allowed; -1 if too few."""
        members, sizes, ends, mask = self._members, self._sizes, self._ends, np.zeros(0, bool)
        if allowed is not None:
            members = members[allowed[members]]
            sizes = np.bincount(self._kinds[allowed], minlength=len(sizes))
            ends, mask = sizes.cumsum(), sizes[:-1] > 0
        similarity, kinds = self._index.search(unit(queries.astype(np.float32)), count, mask)
        # Each kind that was found fills as many ranks as it has members.
        filled, ranks = sizes[kinds].cumsum(1), np.arange(count)
        each = np.arange(len(kinds))[:, None]
        apart = (len(self._kinds) + count) * each  # so that one sorted search serves every query
        found = np.searchsorted((filled + apart).ravel(), ranks + apart, "right") - count * each
        there, found = found < count, found.clip(max=count - 1)
        places = np.full(kinds.shape, -1)
        places[there] = members[(ends[kinds[each, found]] - filled[each, found] + ranks)[there]]
        return similarity[each, found], places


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
