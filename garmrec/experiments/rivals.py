"""The product beside the papers' rivals."""

from functools import partial

import numpy as np
import torch

from garmrec.arrays import chunks
from garmrec.encoding.item_reader import ItemReader
from garmrec.evaluation import bottoms, outfits, protocol
from garmrec.evaluation.held_out import HeldOut
from garmrec.experiments.bench import Bench, Row, rows
from garmrec.models.rivals import GPBPR, Rival
from garmrec.parts import PARTS
from garmrec.recommender.recommender import Recommender
from garmrec.rows import ABSENT
from garmrec.slots import SLOTS
from garmrec.training import pipeline
from garmrec.training import rivals as training


def rivals(bench: Bench) -> list[Row]:
    """Outfit metrics for all, and lists of bottoms for GP-BPR, which is the MANN paper's rival."""
    with pipeline.prepared(bench.catalog, bench.settings, bench.session, parts=PARTS) as data:
        names = [name for name in training.NAMES if name != "GP-BPR" or data.facts.users]
        trained = {name: training.train(data, name, bench.session) for name in names}
    recommender = bench.serve(data.model)
    held, features = HeldOut(recommender, bench.split), _features(recommender)
    methods = outfits.scorers(recommender, held)
    lists = protocol.second_row(recommender, held)
    for name, rival in trained.items():
        personal = name == "GP-BPR"
        label = f"{name}, simulated profile" if personal and not held.personal else name
        methods[label] = partial(_score, rival, recommender, features, personal)
        if isinstance(rival, GPBPR):
            listed = _lists(rival, recommender, features, personal, held.pairs)
            lists[label] = bottoms.figures(held, listed)
    pairwise = outfits.pairwise(held, methods | outfits.pair_scorers(recommender, held))
    reports = (lists, outfits.figures(held, methods), pairwise)
    return rows(score for report in reports for score in protocol.as_scores(report))


def _features(recommender: Recommender) -> torch.Tensor:
    model, catalog = recommender.model, recommender.catalog
    reader = ItemReader.of(catalog, model)
    features = torch.zeros(len(catalog.items), model.projection.width, dtype=torch.half)
    for slot in range(3):
        own = np.flatnonzero(catalog.slots == slot)
        for part in chunks(own, 4096):
            features[part] = model.projection(slot, torch.from_numpy(reader.features(part))).half()
    return features


def _users(recommender: Recommender, personal: bool, cases: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(
        recommender.tastes.places(cases["user"] if personal else np.full(len(cases), ABSENT))
    )


def _score(
    rival: Rival,
    recommender: Recommender,
    features: torch.Tensor,
    personal: bool,
    cases: np.ndarray,
) -> np.ndarray:
    pieces = [features[cases[slot]].float() for slot in SLOTS if (cases[slot] != ABSENT).any()]
    known = torch.from_numpy(recommender.index.known[cases["bottom"]])
    return rival.score(pieces, _users(recommender, personal, cases), known).numpy()


def _lists(
    rival: GPBPR,
    recommender: Recommender,
    features: torch.Tensor,
    personal: bool,
    pairs: np.ndarray,
) -> np.ndarray:
    candidates = recommender.catalog.rows("bottom")
    described = rival.bottom(
        features[candidates].float(), torch.from_numpy(recommender.index.known[candidates])
    )
    queries = rival.query(features[pairs["top"]].float(), _users(recommender, personal, pairs))
    k = min(bottoms.KS[-1], len(candidates))
    return candidates[
        torch.cat([(part @ described.T).topk(k).indices for part in queries.split(256)])
    ]
