"""Train one variant and score it."""

import time
from dataclasses import replace

import numpy as np

from garmrec.catalog import splits
from garmrec.evaluation import bottoms, outfits, protocol
from garmrec.evaluation.held_out import HeldOut
from garmrec.experiments.bench import Bench, Row, fact, rows
from garmrec.experiments.likes import likes
from garmrec.experiments.rivals import rivals
from garmrec.recommender.recommender import Recommender
from garmrec.training.session import Point, Watcher


def everything(bench: Bench) -> list[Row]:
    """The whole report of `garmrec evaluate`."""
    recommender = bench.trained()
    return [
        *rows(protocol.evaluate(recommender, split=bench.split)),
        fact("entries", len(recommender.model.memory)),
    ]


def fold(bench: Bench) -> list[Row]:
    """The same for one of five folds of train and valid, grouped by top model."""
    return everything(replace(bench, catalog=splits.fold(bench.catalog, int(bench.x), 5)))


def lists(bench: Bench) -> list[Row]:
    """The lists of bottoms, with each kind of re-ranking."""
    recommender = bench.trained()
    return rows(bottoms.evaluate(recommender, HeldOut(recommender, bench.split)))


def memory(bench: Bench) -> list[Row]:
    """How the memory grew and how good it is, and a random memory of the same size."""
    found, size, pairs = _memory(bench)
    if bench.settings.memory.writes == "controller":
        random = bench.changed({"memory.writes": "random", "memory.share": size / pairs})
        found += [row | {"series": "Random"} for row in _memory(random)[0]]
    return found


def codes(bench: Bench) -> list[Row]:
    """The FHN alone: its quality, its size and the time of a search."""
    settings, catalog = bench.settings.fhn, bench.catalog
    no_text = catalog.text_vectors is None and not catalog.items["text"].any()
    if (settings.modality != "image" and no_text) or (
        settings.terms == "taste" and not len(catalog.users)
    ):
        return []
    recommender = bench.trained(("projection", "fhn"))
    held = HeldOut(recommender, bench.split)
    return [
        *rows(outfits.evaluate(held, outfits.scorers(recommender, held))),
        fact("bytes_per_item", recommender.index.arrays["bits"].shape[1]),
        fact("search_ms", _search_time(recommender, held.pairs[:40, 0])),
    ]


class _Growth(Watcher):
    points: list[Point]

    def curves(self, part: str, points: list[Point]) -> None:
        if part == "memory":
            self.points = [point for point in points if point["name"] == "entries"]


def _memory(bench: Bench) -> tuple[list[Row], int, int]:
    bench.trained()  # under the sweep's own watcher; the second time is from the shelf
    growth = _Growth()
    recommender = replace(bench, session=replace(bench.session, watcher=growth)).trained()
    scores = bottoms.evaluate(recommender, HeldOut(recommender, bench.split), stages=False)
    found = [fact(f"entries_after:{point['x']}", point["y"]) for point in growth.points]
    size = len(recommender.model.memory)
    return [*rows(scores), *found, fact("entries", size)], size, growth.points[-1]["x"]


def _search_time(recommender: Recommender, tops: np.ndarray) -> float:
    nobody, seconds = recommender.tastes.of(None).code, []
    for code in recommender.index.hashes(tops):
        began = time.perf_counter()
        recommender.outfitter.best({"top": code}, nobody, 10, {})
        seconds.append(time.perf_counter() - began)
    return 1000 * float(np.median(seconds))


MEASURES = {f.__name__: f for f in (everything, fold, lists, memory, codes, likes, rivals)}
