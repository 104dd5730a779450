"""The only module that imports faiss. Run as a script, it serves one index over its pipes.

faiss and torch each bring an OpenMP runtime, and on macOS the two crash in one process. This
module therefore imports neither torch nor the rest of garmrec.
"""

import io
import sys
from typing import IO

import numpy as np
lazy import faiss

#: Above this many vectors, an inverted file takes over from the exact search.
EXACT_UP_TO = 8192
_PROBES = 3


class Index:
    """Inner-product search over unit vectors."""

    def __init__(self, vectors: np.ndarray) -> None:
        # faiss compares one query at a time below this many numbers; a pool's 9,600 want BLAS.
        faiss.cvar.distance_compute_blas_threshold = 4096
        size, width = vectors.shape
        self.cells = int(size**0.5) if size > EXACT_UP_TO else 0
        description = f"IVF{self.cells},Flat" if self.cells else "Flat"
        self.index = faiss.index_factory(width, description, faiss.METRIC_INNER_PRODUCT)
        if self.cells:
            self.index.cp.niter = 4
            self.index.train(vectors[:: max(1, size // (40 * self.cells))])
            self.index.make_direct_map()
        self.index.add(vectors)

    def search(self, queries: np.ndarray, count: int, allowed: np.ndarray) -> list[np.ndarray]:
        """Similarities and places, -1 where there are too few. An empty `allowed` allows all."""
        return self._among(queries, count, allowed) if len(allowed) else self._all(queries, count)

    def _all(self, queries: np.ndarray, count: int, probes: int = _PROBES) -> list[np.ndarray]:
        reach = faiss.SearchParametersIVF(nprobe=probes) if self.cells else None
        similarity, places = self.index.search(queries, count, params=reach)
        short = places[:, -1] < 0
        if short.any() and probes < self.cells:  # their cells held too few
            similarity[short], places[short] = self._all(queries[short], count, 2 * probes)
        return [similarity, places]

    def _among(self, queries: np.ndarray, count: int, allowed: np.ndarray) -> list[np.ndarray]:
        places = np.flatnonzero(allowed)
        chosen = self.index.reconstruct_batch(places)
        similarity, at = faiss.knn(queries, chosen, count, faiss.METRIC_INNER_PRODUCT)
        return [similarity, np.where(at >= 0, places[at], -1) if len(places) else at]


def send(pipe: IO[bytes], *arrays: np.ndarray) -> None:
    """Write arrays as one message."""
    message = io.BytesIO()
    np.savez(message, *arrays)
    pipe.write(message.tell().to_bytes(8, "little") + message.getvalue())
    pipe.flush()


def receive(pipe: IO[bytes]) -> list[np.ndarray]:
    """Read one message; nothing once the other side has gone."""
    size = int.from_bytes(pipe.read(8), "little")
    return list(np.load(io.BytesIO(pipe.read(size))).values()) if size else []


def _serve() -> None:
    index = Index(*receive(sys.stdin.buffer))
    while request := receive(sys.stdin.buffer):
        send(sys.stdout.buffer, *index.search(request[0], int(request[1]), request[2]))


if __name__ == "__main__":
    _serve()
