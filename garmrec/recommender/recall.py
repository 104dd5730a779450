"""The MANN stage: read memory, decode a sketch for each entry, find the real bottom nearest it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from garmrec.recommender.encoding import Encoded
from garmrec.recommender.item_index import ItemIndex
from garmrec.search.nearest import Nearest
from garmrec.settings import RankingSettings

#: The closest entries, which are always taken, and how many more are considered for the pool.
_ALWAYS, _CONSIDERED = 10, 400
_NEIGHBOURS = 8


class Pool(NamedTuple):
    """(queries, pool size) arrays. Place i holds sketch i and its bottom; -1 pads the end."""

    entries: np.ndarray
    similarity: np.ndarray  # of the entry's key and the query's
    rows: np.ndarray
    closeness: np.ndarray  # of the real bottom and the sketch


class Recall:
    """Each sketch brings the nearest real bottom that no earlier sketch has brought."""

    def __init__(self, index: ItemIndex, kinds: np.ndarray) -> None:
        self.model = index.model
        self.bottoms = index.catalog.rows("bottom")
        codes = index.arrays["codes"][self.bottoms].astype(np.float32)
        self._centre = codes.mean(0)
        self._nearest = Nearest(codes - self._centre)
        memory = self.model.memory
        #: The catalog row of each entry's bottom; -1 if the model was borrowed from another.
        self.remembered = index.bottom_rows[memory.outfits[:, 1].numpy()]
        unique = kinds.max() + 1 + np.arange(len(memory))
        self._kinds = np.where(self.remembered >= 0, kinds[self.remembered], unique)
        self._habit = memory.strength.log().numpy()

    def read(
        self, tops: Encoded, settings: RankingSettings
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each top, the entries to decode and their keys' similarity, closest first."""
        read = self.model.memory.read(torch.from_numpy(tops.keys).float(), _CONSIDERED)
        for similarity, entries in zip(*(part.numpy() for part in read), strict=True):
            chosen = self._choose(similarity, entries, settings)
            yield entries[chosen], similarity[chosen]

    def pool(
        self, tops: Encoded, settings: RankingSettings, allowed: np.ndarray | None = None
    ) -> Pool:
        """`allowed` is a mask over the bottoms in the order of their ids."""
        read = zip(tops.codes, self.read(tops, settings), strict=True)
        pools = [
            self._fetch(code, entries, similarity, allowed) for code, (entries, similarity) in read
        ]
        return Pool(*(np.stack(parts) for parts in zip(*pools, strict=True)))

    @torch.no_grad()
    def sketches(self, code: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """RGBA bytes of these entries' sketches for one top."""
        pictures = self.model.autoencoder.finish(self._drafts(code, entries))
        return (pictures * 255).round().byte().permute(0, 2, 3, 1).contiguous().numpy()

    @torch.no_grad()
    def neighbours(
        self, code: np.ndarray, entries: np.ndarray, count: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The closeness and rows of the real bottoms nearest each entry's sketch."""
        seen = self.model.autoencoder.read_back(self._drafts(code, entries)).numpy()
        closeness, places = self._nearest.search(seen - self._centre, count, allowed)
        return closeness, np.append(self.bottoms, -1)[places]

    def _drafts(self, code: np.ndarray, entries: np.ndarray) -> torch.Tensor:
        top = torch.from_numpy(code).float().expand(len(entries), -1)
        return self.model.autoencoder.draft(top, self.model.memory.values[entries])

    def _choose(
        self, similarity: np.ndarray, entries: np.ndarray, settings: RankingSettings
    ) -> np.ndarray:
        """The closest entries, then the others by closeness and habit, few of any one kind."""
        closest = np.lexsort((entries, -similarity.round(5)))
        priority = (similarity + settings.habit * self._habit[entries])[closest]
        priority[:_ALWAYS] = np.inf
        order = np.argsort(-priority, kind="stable")
        kinds = self._kinds[entries[closest[order]]]
        by_kind = np.argsort(kinds, kind="stable")
        crowded = np.empty(len(order), bool)
        earlier = np.arange(len(order)) - np.searchsorted(kinds[by_kind], kinds[by_kind])
        crowded[by_kind] = earlier >= settings.per_kind
        crowded[:_ALWAYS] = False
        chosen = np.sort(order[np.argsort(crowded, kind="stable")[: settings.pool]])
        return np.resize(closest[chosen], settings.pool)  # a small memory is gone through again

    def _fetch(
        self,
        code: np.ndarray,
        entries: np.ndarray,
        similarity: np.ndarray,
        allowed: np.ndarray | None,
    ) -> Pool:
        size = len(entries)
        wanted = min(size, len(self.bottoms) if allowed is None else int(allowed.sum()))
        taken: dict[int, tuple[int, float]] = {}
        closeness, rows = (
            (part.tolist() for part in self.neighbours(code, entries, _NEIGHBOURS, allowed))
            if wanted
            else ([], [])
        )
        for sketch in range(wanted):
            if all(row < 0 or row in taken for row in rows[sketch]):
                further = self.neighbours(code, entries[sketch:], size, allowed)
                closeness[sketch:], rows[sketch:] = (part.tolist() for part in further)
            for row, value in zip(rows[sketch], closeness[sketch], strict=True):
                if row >= 0 and row not in taken:
                    taken[row] = (sketch, value)
                    break
        pool = Pool(np.full(size, -1), np.zeros(size), np.full(size, -1), np.zeros(size))
        sketches = [sketch for sketch, _ in taken.values()]
        found = (
            entries[sketches],
            similarity[sketches],
            list(taken),
            [v for _, v in taken.values()],
        )
        for part, values in zip(pool, found, strict=True):
            part[: len(taken)] = values
        return pool
