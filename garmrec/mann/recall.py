"""The MANN stage: read memory, decode a sketch for each entry, find the real bottom nearest it."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch

from garmrec.arrays import ABSENT, chunks, earlier_alike, gather, unit
from garmrec.catalog import audiences
from garmrec.devices import CPU, mixed_precision
from garmrec.mann.nearest import Nearest
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.settings import RankingSettings

#: The closest entries, which are always taken, and how many more are considered for the pool.
_ALWAYS, _CONSIDERED = 10, 400
#: How many bottoms of the top's own cloth may join the pool, and on how much evidence.
_CLOTH_MATCHES, _LEAST_EVIDENCE = 4, 1.0


class Pool(NamedTuple):
    """(queries, pool size) arrays. Place i holds sketch i and its bottom; the row -1 pads.

    The last few places are for bottoms of the top's cloth. Their entry is -1.
    """

    entries: np.ndarray
    similarity: np.ndarray  # of the entry's key and the query's
    rows: np.ndarray
    closeness: np.ndarray  # of the real bottom and the sketch

    def from_memory(self) -> Pool:
        """Without the bottoms that joined for their cloth."""
        return self._replace(rows=np.where(self.entries >= 0, self.rows, -1))


def settings_of(ranking: RankingSettings) -> RankingSettings:
    """Only what a pool depends on. Rankings that agree in it have the same pools."""
    matches_cloth = float(ranking.cloth > 0)
    return RankingSettings(
        pool=ranking.pool, per_kind=ranking.per_kind, habit=ranking.habit, cloth=matches_cloth
    )


class Recall:
    """Each sketch brings the nearest real bottom that no earlier sketch has brought."""

    def __init__(self, index: ItemIndex, kinds: np.ndarray) -> None:
        self.model, self._arrays = index.model, index.arrays
        self.bottoms = index.catalog.rows("bottom")
        self._audiences = index.catalog.audiences
        codes = index.arrays["codes"][self.bottoms].astype(np.float32)
        self._centre = codes.mean(0)
        self._nearest = Nearest(codes - self._centre)
        self._cloths = Nearest(index.arrays["cloth"][self.bottoms])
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

    def pools(
        self, tops: Encoded, settings: RankingSettings, allowed: np.ndarray | None = None
    ) -> Pool:
        """`allowed` is a mask over the bottoms in the order of their ids."""
        pools = [
            self._fetch(self._seen(code, entries), entries, similarity, allowed)
            for code, (entries, similarity) in zip(
                tops.codes, self.read(tops, settings), strict=True
            )
        ]
        pool = Pool(*map(np.array, zip(*pools, strict=True)))
        return self._with_cloth_matches(pool, tops.cloth, allowed) if settings.cloth else pool

    def suitable_pools(self, tops: Encoded, rows: np.ndarray, settings: RankingSettings) -> Pool:
        """The pools of these rows of the catalog, each of bottoms that suit its audience."""
        distinct, first, again = np.unique(rows, return_index=True, return_inverse=True)
        groups, pools = audiences.alike(self._audiences, distinct), []
        for places in groups:
            whom = self._audiences[distinct[places]]
            suits = audiences.suit(self._audiences[self.bottoms], whom)
            allowed = None if suits.all() else suits
            pools.append(self.pools(tops.take(first[places]), settings, allowed))
        as_asked = np.argsort(np.concatenate(groups))[again]
        return Pool(*(np.concatenate(parts)[as_asked] for parts in zip(*pools, strict=True)))

    @torch.inference_mode()
    def sketches(self, code: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """RGBA bytes of these entries' sketches for one top."""
        drafts = self._drafts(code, entries)
        with mixed_precision(CPU):
            pictures = self.model.autoencoder.finish(drafts)
        return np.stack(
            [
                cv2.merge([cv2.convertScaleAbs(plane, alpha=255) for plane in picture])
                for picture in pictures.numpy()
            ]
        )

    def best_rank(self, code: np.ndarray, entries: np.ndarray, row: int) -> int:
        """A bottom's best place, from 1, among all bottoms by likeness to one of these sketches."""
        sketched = self._seen(code, entries)

        def likeness(rows: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(sketched) @ torch.from_numpy(self._described(rows)).T

        own, others = likeness(np.array([row])), self.bottoms[self.bottoms != row]
        ahead = [(likeness(rows) > own).sum(1) for rows in chunks(others, 8192)]
        return int(sum(ahead, torch.zeros(1)).min()) + 1

    def _described(self, rows: np.ndarray) -> np.ndarray:
        """Real bottoms as the unit vectors that sketches are compared with."""
        return unit(self._arrays["codes"][rows] - self._centre)

    @torch.inference_mode()
    def _seen(self, code: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """What each sketch looks like, from its pixels alone."""
        return self.model.autoencoder.read_back(self._drafts(code, entries)).numpy() - self._centre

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
        crowded = earlier_alike(self._kinds[entries[closest[order]]]) >= settings.per_kind
        crowded[:_ALWAYS] = False
        chosen = np.sort(order[np.argsort(crowded, kind="stable")[: settings.pool]])
        return np.resize(closest[chosen], settings.pool)  # a small memory is gone through again

    def _fetch(
        self,
        sketched: np.ndarray,
        entries: np.ndarray,
        similarity: np.ndarray,
        allowed: np.ndarray | None,
    ) -> Pool:
        closeness, places = self._nearest.one_each(sketched, allowed)
        size, filled = len(entries), len(places)
        pool = Pool(np.full(size, -1), np.zeros(size), np.full(size, -1), np.zeros(size))
        found = (entries, similarity, self.bottoms[places], closeness)
        for part, column in zip(pool, found, strict=True):
            part[:filled] = column[:filled]
        return pool

    def _with_cloth_matches(
        self, pool: Pool, cloth: np.ndarray, allowed: np.ndarray | None
    ) -> Pool:
        """Bottoms of each top's own cloth join its pool, and put no other out.

        The other half of a new set has never been worn, so no entry could recall it.
        """
        likeness, places = self._cloths.search(cloth, _CLOTH_MATCHES, allowed)
        matches = gather(self.bottoms, places, ABSENT)
        sure = self.model.cloth.evidence(likeness) > _LEAST_EVIDENCE
        new = (matches[:, :, None] != pool.rows[:, None]).all(2)
        matches = np.where(sure & new, matches, -1)
        matches = np.take_along_axis(matches, np.argsort(matches < 0, axis=1, kind="stable"), 1)
        joined = Pool(
            np.full_like(matches, -1), np.zeros(matches.shape), matches, np.zeros(matches.shape)
        )
        return Pool(*(np.hstack(parts) for parts in zip(pool, joined, strict=True)))
