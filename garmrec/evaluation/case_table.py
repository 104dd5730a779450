"""A table of every held-out pair, with what one row of the board shows for it.

A table is computed once and stored. In a large catalog, those of larger and larger samples are.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from garmrec import workspace
from garmrec.arrays import ABSENT, gather, slices
from garmrec.catalog import records
from garmrec.evaluation import list_figures
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Figures
from garmrec.mann import recall
from garmrec.mann.recall import Pool, Recall
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.progress import Progress, silent
from garmrec.recommender import explain, wear
from garmrec.recommender.method import Method
from garmrec.settings import RankingSettings
from garmrec.workspace import atomic, formats
lazy from garmrec.recommender.stages import Stages

Row = Literal["outfits", "bottoms"]
ROWS: tuple[Row, ...] = ("outfits", "bottoms")
#: One method's tables, by the row of the board.
Tables = dict[Row, pd.DataFrame]
K = list_figures.K
SHOWN = [f"shown{rank}" for rank in range(K)]
SHOES = [f"shoes{rank}" for rank in range(K)]
#: How many pairs are listed at a time: by a model, by its search of a large catalog, and by a
#: method whose lists are ready. A page can stop between two chunks.
CHUNK, _SEARCHED_CHUNK, _READY_CHUNK = 128, 16, 4096
_LOOK_ALIKE, _OUTSCORED = "look-alike shown", "outscored"
_NOT_LISTED, _NO_LIST = "not listed", "no list"


class _Listed(NamedTuple):
    """For some pairs, the ten outfits and what became of the true bottom."""

    outfits: np.ndarray
    stages: np.ndarray


#: Lists by their first case. Any click stops a page, which then goes on from here.
_unfinished: dict[Path, dict[int, _Listed]] = {}


def scored(held: Cases, row: Row) -> Cases:
    """The cases that a row is scored on."""
    return held.searched if row == "outfits" else held


def faults(method: Method, row: Row) -> tuple[str, ...]:
    """What can become of the true bottom, other than being shown."""
    if method.stages is None:
        return _NOT_LISTED, _NO_LIST
    return (_LOOK_ALIKE, _OUTSCORED) if row == "outfits" else explain.FAULTS


def table(method: Method, held: Cases, row: Row, progress: Progress = silent) -> pd.DataFrame:
    """A line per pair, with the lists that `garmrec evaluate` scores. It is computed once."""
    held.check(method)
    name = _name(held, row)

    def compute() -> pd.DataFrame:
        done = _unfinished.setdefault(cache_path(method, name), {})
        found = computed(method, held, row, progress, done)
        _unfinished.pop(cache_path(method, name), None)
        return found

    return _kept(method, name, compute)


def tables(method: Method, held: Cases, progress: Progress = silent) -> Tables:
    """The table of each row."""
    return {row: table(method, held, row, progress) for row in ROWS}


def is_stored(method: Method, held: Cases, row: Row) -> bool:
    """Whether `table` has nothing left to compute."""
    return cache_path(method, _name(held, row)).exists()


def computed(
    method: Method,
    held: Cases,
    row: Row,
    progress: Progress = silent,
    done: dict[int, _Listed] | None = None,
) -> pd.DataFrame:
    """The same table, without storing it. Finished chunks are taken from, and put in, `done`."""
    held, done = scored(held, row), {} if done is None else done
    asked = held.asked(held.pairs)
    for chunk in slices(len(asked), _chunk_size(method, held, row)):
        if chunk.start not in done:
            done[chunk.start] = _listed(method, row, asked[chunk])
            progress("Recommending for held-out tops", chunk.stop, len(asked))
    outfits, stages = zip(*(done[start] for start in sorted(done)), strict=True)
    listed = _Listed(np.concatenate(outfits), np.concatenate(stages))
    times_worn = wear.of(held.catalog, method.learned_splits).times
    return _described(held, listed, times_worn)


def outfits(cases: pd.DataFrame) -> np.ndarray:
    """The (pairs, K) outfits that a table lists."""
    shoes = cases[SHOES].to_numpy() if SHOES[0] in cases else ABSENT
    return records.of_columns(bottom=cases[SHOWN].to_numpy(), shoes=shoes)


def figures(held: Cases, tables: Tables) -> Figures:
    """Every metric of the lists in these tables."""
    first_row = list_figures.of_outfits(held.searched, outfits(tables["outfits"]))
    return Figures(first_row | list_figures.of_bottoms(held, outfits(tables["bottoms"])["bottom"]))


@lru_cache(4)
def baseline_figures(held: Cases) -> dict[str, Figures]:
    """The same for each baseline, by its name."""
    return {own.name: figures(held, tables(own, held)) for own in held.baselines}


def _name(held: Cases, row: Row) -> str:
    own = scored(held, row)
    return f"pairs-{row}-{held.split}" + (f"-{len(own.pairs)}" if own.is_sample else "")


def _chunk_size(method: Method, held: Cases, row: Row) -> int:
    if method.stages is None:
        return _READY_CHUNK
    return _SEARCHED_CHUNK if row == "outfits" and held.is_large else CHUNK


def _listed(method: Method, row: Row, pairs: np.ndarray) -> _Listed:
    if method.stages is None:
        listed = _finished_lists(method, pairs)
        bottoms = records.of_columns(bottom=listed.outfits["bottom"])
        return listed if row == "outfits" else listed._replace(outfits=bottoms)
    if row == "outfits":
        return _searched_outfits(method.stages, pairs, list_figures.outfits_listed(method, pairs))
    return _reordered_bottoms(method.stages, pairs)


def _finished_lists(method: Method, pairs: np.ndarray) -> _Listed:
    lists = list_figures.outfits_listed(method, pairs)
    found = (lists["bottom"] == pairs["bottom"][:, None]).any(1)
    has_list = (lists["bottom"] != ABSENT).any(1)
    return _Listed(lists, np.select([found, has_list], [explain.SHOWN, _NOT_LISTED], _NO_LIST))


def _searched_outfits(stages: Stages, pairs: np.ndarray, lists: np.ndarray) -> _Listed:
    def stage(truth: int, shown: np.ndarray) -> str:
        if truth in shown:
            return explain.SHOWN
        resembled = explain.look_alikes(stages, truth, shown[shown != ABSENT]).any()
        return _LOOK_ALIKE if resembled else _OUTSCORED

    return _Listed(lists, np.array(list(map(stage, pairs["bottom"], lists["bottom"], strict=True))))


def _reordered_bottoms(stages: Stages, pairs: np.ndarray) -> _Listed:
    settings = recall.settings_of(stages.ranking)
    tops, pool = _pool(stages.index, stages.recall, tuple(pairs["top"]), settings)
    whole = stages.reordered(tops, pool, pairs["user"], max(K, pool.rows.shape[1]))
    lost_at = explain.faults(stages, pool.entries, whole, pairs["bottom"], K)
    return _Listed(records.of_columns(bottom=whole[:, :K]), lost_at)


@lru_cache(8)
def _pool(
    index: ItemIndex, stage: Recall, tops: tuple[int, ...], settings: RankingSettings
) -> tuple[Encoded, Pool]:
    """The last pools are kept, because trying other weights asks for the same ones again."""
    encoded = index.encoded(np.array(tops))
    return encoded, stage.suitable_pools(encoded, np.array(tops), settings)


def _described(held: Cases, listed: _Listed, times_worn: np.ndarray) -> pd.DataFrame:
    catalog, pairs, shown = held.catalog, held.pairs, listed.outfits["bottom"]
    tops, truth, worn = pairs["top"], pairs["bottom"], times_worn[pairs["bottom"]]

    def label(column: str, rows: np.ndarray) -> np.ndarray:
        labels = catalog.items[column].take(rows).to_numpy(object)
        return np.where(rows == ABSENT, "", labels)

    user_names = np.array(list(catalog.user_names.values()), object)
    hits = list_figures.relevance(held, shown, "both")
    shoes = np.full(len(pairs), ABSENT)
    shoes[held.with_shoes.pairs] = held.with_shoes.shoes
    has_shoes = len(held.with_shoes.pairs) and (listed.outfits["shoes"] != ABSENT).any()
    shoe_hits = list_figures.shoe_hits(held, listed.outfits["shoes"])
    found = pd.DataFrame(
        {
            "top": tops,
            "bottom": truth,
            "true shoes": shoes,
            "user": held.asked(pairs)["user"],
            "unit": held.units(pairs),
            "worn": worn,
            "category": label("category", truth),
            "colour": label("colour", truth),
            "shoes": label("category", shoes),
            "top category": label("category", tops),
            "group": label("group", tops),
            "profile": gather(user_names, pairs["user"], ""),
            "popularity": np.select(
                [worn == 0, worn < 3, worn < 10],
                ["never worn", "worn 1-2 times", "worn 3-9 times"],
                "worn 10+ times",
            ),
            "stage": listed.stages,
            "first category": label("category", shown[:, 0]),
            "first colour": label("colour", shown[:, 0]),
            "exact": (shown == truth[:, None]).any(1),
            "hit": hits.any(1),
            "hit in five": hits[:, :5].any(1),
            "category hit": list_figures.relevance(held, shown, "category").any(1),
            "colour hit": list_figures.relevance(held, shown, "colour").any(1),
        }
    )
    found[SHOWN] = shown
    if has_shoes:
        # A pair that was worn with several shoes is a case for each of them.
        found["shoes cases"] = np.bincount(held.with_shoes.pairs, minlength=len(pairs))
        found["shoes hits"] = np.bincount(held.with_shoes.pairs[shoe_hits], minlength=len(pairs))
        missed = held.with_shoes.pairs[~shoe_hits]
        shoes[missed] = held.with_shoes.shoes[~shoe_hits]
        found["true shoes"] = shoes  # of several, ones that were missed
        found[SHOES] = listed.outfits["shoes"]
    return found


def cache_path(method: Method, name: str) -> Path:
    """Where such a table is kept. Deleting the run removes it."""
    key = formats.digest(method.token, method.catalog.manifest.files)
    return workspace.home() / "cache" / name / f"{method.run_id}-{key}.parquet"


def _kept(method: Method, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The stored table, or else the computed one, which is stored if the disk allows."""
    with suppress(OSError, ValueError):
        return pd.read_parquet(cache_path(method, name))
    table = compute()
    with suppress(OSError), atomic.replacing(cache_path(method, name)) as draft:
        table.to_parquet(draft)
    return table


#: In a large catalog, how many pairs can be scored while a page opens.
_GLIMPSE = 40


class Scoring(NamedTuple):
    """Some methods and the baselines, to be scored on one split in these rows of the board."""

    methods: Sequence[Method]
    whole: Cases
    rows: Sequence[Row] = ROWS

    def so_far(self) -> Cases:
        """The largest sample that has been scored; or else the smallest, which is quick."""
        scored = [held for held in self._samples() if self.is_stored(held)]
        return scored[-1] if scored else self._samples()[0]

    def after(self, held: Cases) -> Cases | None:
        """The sample to score next, unless this one has all the cases that these rows are given."""
        samples = self._samples()
        return next(iter(samples[samples.index(held) + 1 :]), None)

    def score(self, held: Cases, progress: Progress) -> None:
        """Store every table of a sample. If `progress` raises, the next call goes on from there."""
        for row in self.rows:
            for method in (*self.methods, *held.baselines):
                table(method, held, row, progress)

    def is_stored(self, held: Cases) -> bool:
        """Whether nothing of a sample is left to score."""
        methods = (*self.methods, *held.baselines)
        return all(is_stored(method, held, row) for method in methods for row in self.rows)

    def _samples(self) -> list[Cases]:
        whole = self.whole
        if not whole.is_large:
            return [whole]
        growing = [
            whole.sample(_GLIMPSE),
            whole.searched,
            *([whole] if "bottoms" in self.rows else []),
        ]
        return list(dict.fromkeys(growing))
