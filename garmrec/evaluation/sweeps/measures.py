"""Train one variant and score it."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from garmrec.catalog import splits
from garmrec.evaluation import ablations, held_out, protocol, score_figures
from garmrec.evaluation.intervals import Figures, Outcomes
from garmrec.evaluation.sweeps.backbones import backbone
from garmrec.evaluation.sweeps.likes import likes
from garmrec.evaluation.sweeps.rivals import rivals
from garmrec.evaluation.sweeps.trial import Row, Trial, exact, rows
from garmrec.query import FHN_ALONE
from garmrec.recommender.trained import Recommender
from garmrec.training.session import Callback, Point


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
    return [
        *rows(
            protocol.as_scores(
                score_figures.figures(held, score_figures.scorers(recommender, held))
            )
        ),
        exact("bytes_per_item", recommender.index.arrays["bits"].shape[1]),
        _search_time(recommender, held.pairs["top"][:40]),
    ]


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


MEASURES = {
    f.__name__: f for f in (everything, fold, lists, memory, codes, likes, rivals, backbone)
}
