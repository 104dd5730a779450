"""Train one variant and score it."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from garmrec.arrays import few
from garmrec.catalog import splits
from garmrec.evaluation import ablations, held_out, list_figures, protocol, score_figures
from garmrec.evaluation.intervals import Figures, Outcomes
from garmrec.evaluation.sweeps.experiments import REFERENCE_BACKBONE
from garmrec.evaluation.sweeps.likes import likes
from garmrec.evaluation.sweeps.rivals import rivals
from garmrec.evaluation.sweeps.trial import Row, Trial, exact, rows
from garmrec.model.item_reader import ItemReader
from garmrec.query import FHN_ALONE
from garmrec.recommender.trained import Recommender
from garmrec.training.session import Callback, Point
from garmrec.vision import features

#: With the parts that it needs, this is all that the ten outfits are ranked by.
_OUTFIT_PARTS = ("blend",)
_BATCHES, _BATCH = 5, 8


def everything(trial: Trial) -> list[Row]:
    """The whole report of `garmrec evaluate`."""
    recommender = trial.trained()
    return [
        *rows(protocol.evaluate(recommender, split=trial.split)),
        exact("entries", len(recommender.model.memory)),
    ]


def fold(trial: Trial) -> list[Row]:
    """The same for one of five folds of train and valid, grouped by top model."""
    return everything(replace(trial, catalog=splits.fold(trial.catalog, int(trial.x), 5)))


def lists(trial: Trial) -> list[Row]:
    """The lists of bottoms, with each way of re-ranking."""
    recommender = trial.trained()
    return rows(
        protocol.as_scores(protocol.second_row(recommender, held_out.of(recommender, trial.split)))
    )


def memory(trial: Trial) -> list[Row]:
    """How the memory grew and how good it is, and a random memory of the same size."""
    own = _memory(trial)
    if trial.settings.memory.writes != "controller":
        return own.rows
    random = _memory(trial.changed({"memory.writes": "random", "memory.share": own.share}))
    lead = own.reached.less(random.reached)
    return own.rows + [row | {"series": "Random"} for row in random.rows] + rows(lead)


def codes(trial: Trial) -> list[Row]:
    """The FHN alone: its quality, its size and the time of a search."""
    settings, catalog = trial.settings.fhn, trial.catalog
    no_text = catalog.text_vectors is None and not catalog.items["text"].any()
    if (settings.modality != "image" and no_text) or (
        settings.terms == "taste" and not len(catalog.users)
    ):
        return []
    recommender = trial.trained(("fhn",)).ranked_by(FHN_ALONE)
    held = held_out.of(recommender, trial.split)
    figures = score_figures.figures(held, score_figures.scorers(recommender, held))
    return [
        *rows(protocol.as_scores(figures)),
        exact("bytes_per_item", recommender.index.arrays["bits"].shape[1]),
        _search_time(recommender, held.pairs["top"][:40]),
    ]


def backbone(trial: Trial) -> list[Row]:
    """The outfits' figures, their paired difference from the reference's, and the cost."""
    recommender = trial.trained(_OUTFIT_PARTS)
    own = _outfit_figures(recommender, trial.split)
    found = [*rows(own.scores("garmrec")), _photo_time(recommender, trial.session.device)]
    if trial.settings.backbone != REFERENCE_BACKBONE:
        reference = trial.changed({"backbone": REFERENCE_BACKBONE}).trained(_OUTFIT_PARTS)
        found += rows(own.less(_outfit_figures(reference, trial.split)))
    return found


class _Growth(Callback):
    points: list[Point]

    def curves(self, part: str, points: list[Point]) -> None:
        if part == "memory":
            self.points = [point for point in points if point["name"] == "entries"]


class _Measured(NamedTuple):
    """A memory's rows, the share of the pairs that it holds, and which true bottoms it pooled."""

    rows: list[Row]
    share: float
    reached: Figures


def _memory(trial: Trial) -> _Measured:
    trial.trained()  # under the sweep's own callback; the second time is from the cache
    growth = _Growth()
    recommender = replace(trial, session=replace(trial.session, callback=growth)).trained()
    held, size = held_out.of(recommender, trial.split), len(recommender.model.memory)
    reached = Figures(
        pool_recall=Outcomes(ablations.remembered(recommender.stages, held), held.resampler)
    )
    scores = protocol.as_scores(protocol.second_row(recommender, held, ablated=False))
    found = rows([*scores, *reached.scores("garmrec")])
    found += [exact(f"entries_after:{point['x']}", point["y"]) for point in growth.points]
    return _Measured([*found, exact("entries", size)], size / growth.points[-1]["x"], reached)


def _search_time(recommender: Recommender, tops: np.ndarray) -> Row:
    outfitter, nobody, seconds = recommender.stages.outfitter, recommender.tastes.of(None).code, []
    for top in tops[:, None]:
        encoded = recommender.index.encoded(top)
        began = time.perf_counter()
        outfitter.best(
            outfitter.field("top", encoded, nobody[None], {}), 10, {}, recommender.ranking
        )
        seconds.append(time.perf_counter() - began)
    return exact("search_ms", 1000 * float(np.median(seconds)), len(tops))


def _outfit_figures(recommender: Recommender, split: str) -> Figures:
    held = held_out.of(recommender, split)
    listed = list_figures.outfits_listed(recommender, held.asked(held.searched.pairs))
    scorers = {"garmrec": score_figures.scorer(recommender, held)}
    figures = list_figures.of_outfits(held.searched, listed)
    figures |= score_figures.figures(held, scorers)["garmrec"]
    return figures


def _photo_time(recommender: Recommender, device: torch.device) -> Row:
    """The median milliseconds that a cut-out's features take, as a catalog's are computed.

    On a CPU that is the processor time of one thread, so a busy machine changes it little.
    """
    reader = ItemReader.of(recommender.catalog, recommender.model)
    items = few(np.arange(len(recommender.catalog.items)), _BATCHES * _BATCH)
    batches = [reader.cutouts(own) for own in np.array_split(items, -(-len(items) // _BATCH))]
    clock = time.thread_time if device.type == "cpu" else time.perf_counter
    seconds, threads = [], torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        features.describe(batches[0], reader.backbone, device)  # loads the network
        for cutouts in batches:
            began = clock()
            features.describe(cutouts, reader.backbone, device)
            seconds.append((clock() - began) / len(cutouts))
    finally:
        torch.set_num_threads(threads)
    return exact("ms_per_photo", 1000 * float(np.median(seconds)), len(items))


MEASURES = {
    f.__name__: f for f in (everything, fold, lists, memory, codes, likes, rivals, backbone)
}
