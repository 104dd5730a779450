"""Nearest neighbours by cosine, with faiss in this process or, on macOS, in one of its own."""

import os
import subprocess
import sys
import threading
import weakref
from collections import Counter
from typing import NamedTuple

import numpy as np

from garmrec.arrays import ABSENT, families, gather, unit
from garmrec.errors import GarmrecError
from garmrec.mann import faiss_worker

#: How many neighbours a query is given at first, when each takes one.
_NEIGHBOURS = 8


class Nearest:
    """An index of vectors. `GARMREC_FAISS` is `apart` or `inside` to override where it lives.

    Equal vectors, as from one photo under several ids, are held once and found in their order.
    """

    def __init__(self, vectors: np.ndarray) -> None:
        #: Equal vectors are a family, and the index holds one vector for each family.
        self._family = families(vectors)
        self._families = _Families.of(self._family, np.argsort(self._family, kind="stable"))
        first_members = self._families.members[self._families.starts]
        where = os.environ.get("GARMREC_FAISS", "inside" if sys.platform == "linux" else "apart")
        index = faiss_worker.Index if where == "inside" else _Apart
        self._index = index(unit(vectors[first_members].astype(np.float32)))

    def search(
        self, queries: np.ndarray, count: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cosines and places of each query's neighbours among the allowed; absent if too few."""
        among, mask = self._among(allowed)
        similarity, found = self._index.search(unit(queries.astype(np.float32)), count, mask)
        # Each family that was found fills as many ranks as it has members.
        sizes, ranks = gather(among.sizes, found), np.arange(count)
        ranks_filled = sizes.cumsum(1)
        filled_by = (ranks_filled[:, :, None] <= ranks).sum(1)
        query, rank = np.nonzero(filled_by < count)
        neighbour = filled_by[query, rank]
        turn = rank - (ranks_filled - sizes)[query, neighbour]
        places = np.full(found.shape, ABSENT)
        places[query, rank] = among.members[among.starts[found[query, neighbour]] + turn]
        return np.take_along_axis(similarity, filled_by.clip(max=count - 1), 1), places

    def one_each(
        self, queries: np.ndarray, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each query in turn takes the nearest allowed vector that no earlier one has taken.

        Returns their cosines and places. They are fewer than the queries if the vectors run out.
        """
        among, mask = self._among(allowed)
        queries = unit(queries[: len(among.members)].astype(np.float32))
        if not len(queries):
            return np.zeros(0), np.zeros(0, int)
        # Under a filter many queries want the same few vectors, so each looks further at once.
        count = min(len(queries), _NEIGHBOURS) if allowed is None else len(queries)
        similarity, found = self._index.search(queries, count, mask)
        taken: Counter[int] = Counter()

        def first_free(cosines: np.ndarray, near: np.ndarray) -> tuple[float, int] | None:
            for rank, family in enumerate(near.tolist()):
                if family != ABSENT and taken[family] < among.sizes[family]:
                    return cosines[rank], family
            return None

        cosines, places = np.zeros(len(queries)), np.zeros(len(queries), int)
        for turn in range(len(queries)):
            chosen = first_free(similarity[turn], found[turn])
            if chosen is None:
                further = self._index.search(queries[[turn]], turn + 1, mask)
                chosen = first_free(*(part[0] for part in further))
            assert chosen, "the earlier queries cannot have taken more than one vector each"
            cosines[turn], family = chosen
            places[turn] = among.members[among.starts[family] + taken[family]]
            taken[family] += 1
        return cosines, places

    def _among(self, allowed: np.ndarray | None) -> tuple[_Families, np.ndarray]:
        """The allowed members of each family, and the index's mask of the families with any."""
        if allowed is None:
            return self._families, np.zeros(0, bool)
        members = self._families.members
        among = _Families.of(self._family, members[allowed[members]])
        return among, among.sizes > 0


class _Families(NamedTuple):
    """The vectors' places, family after family, and where each family starts among them."""

    members: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, family: np.ndarray, members: np.ndarray) -> _Families:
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
