"""What a backbone gives in quality, and what it costs."""

import time

import numpy as np
import torch

from garmrec.arrays import few
from garmrec.evaluation import held_out, list_figures, score_figures
from garmrec.evaluation.intervals import Figures
from garmrec.evaluation.sweeps.definitions import REFERENCE_BACKBONE
from garmrec.evaluation.sweeps.trial import Row, Trial, exact, rows
from garmrec.model.item_reader import ItemReader
from garmrec.recommender.trained import Recommender
from garmrec.vision import features

#: With the parts that it needs, this is all that the ten outfits are ranked by.
_PARTS = ("blend",)
_BATCHES, _BATCH = 5, 8


def backbone(trial: Trial) -> list[Row]:
    """The outfits' figures, their paired difference from the reference's, and the cost."""
    recommender = trial.trained(_PARTS)
    own = _quality(recommender, trial.split)
    found = [*rows(own.scores("garmrec")), _cost(recommender, trial.session.device)]
    if trial.settings.backbone != REFERENCE_BACKBONE:
        reference = trial.changed({"backbone": REFERENCE_BACKBONE}).trained(_PARTS)
        found += rows(own.less(_quality(reference, trial.split)))
    return found


def _quality(recommender: Recommender, split: str) -> Figures:
    held = held_out.of(recommender, split)
    lists = list_figures.outfits_listed(recommender, held.asked(held.searched.pairs))
    figures = list_figures.of_outfits(held.searched, lists)
    figures |= score_figures.figures(held, {"garmrec": score_figures.scorer(recommender, held)})[
        "garmrec"
    ]
    return figures


def _cost(recommender: Recommender, device: torch.device) -> Row:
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
