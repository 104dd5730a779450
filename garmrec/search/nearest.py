"""Nearest neighbours by cosine, with faiss in this process or, on macOS, in one of its own."""

import os
import subprocess
import sys
import threading
import weakref

import numpy as np

from garmrec.arrays import unit
from garmrec.errors import GarmrecError
from garmrec.search import faiss_worker


class Nearest:
    """An index of vectors. `GARMREC_FAISS` is `apart` or `inside` to override where it lives."""

    def __init__(self, vectors: np.ndarray) -> None:
        where = os.environ.get("GARMREC_FAISS", "inside" if sys.platform == "linux" else "apart")
        self._index = (faiss_worker.Index if where == "inside" else _Apart)(
            unit(vectors.astype(np.float32))
        )

    def search(
        self, queries: np.ndarray, count: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cosines and places of each query's neighbours among the allowed; -1 if too few."""
        mask = np.zeros(0, bool) if allowed is None else allowed
        similarity, places = self._index.search(unit(queries.astype(np.float32)), count, mask)
        return similarity, places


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
