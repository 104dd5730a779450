"""The product beside the papers' rivals."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import ABSENT, chunks
from garmrec.evaluation import held_out, list_figures, protocol, score_figures
from garmrec.evaluation.sweeps import rival_networks as training
from garmrec.evaluation.sweeps.rival_networks import GPBPR, RIVALS, Rival, RivalBatch
from garmrec.evaluation.sweeps.trial import Row, Trial, rows
from garmrec.model.item_reader import ItemReader
from garmrec.recommender.method import ScoreFunction
from garmrec.recommender.trained import Recommender
from garmrec.slots import SLOTS
from garmrec.training import pipeline


def rivals(trial: Trial) -> list[Row]:
    """Outfit metrics for all, and lists of bottoms for GP-BPR, which is the MANN paper's rival."""
    with pipeline.prepared(trial.catalog, trial.settings, trial.session) as data:
        names = [name for name, own in RIVALS.items() if data.metadata.users or not own.personal]
        # A rival has no key of its settings, so its checkpoint could pass for another trial's.
        session = replace(trial.session, checkpoints=False)
        trained = [training.train(data, name, session) for name in names]
    recommender = trial.serve(data.model)
    held, inputs = (
        held_out.of(recommender, trial.split),
        _Inputs(recommender, _features(recommender)),
    )
    methods = score_figures.scorers(recommender, held)
    lists = protocol.second_row(recommender, held)
    for rival in trained:
        simulated = rival.personal and not held.personal
        label = f"{rival.name}, simulated profile" if simulated else rival.name
        methods[label] = inputs.scorer(rival)
        if isinstance(rival, GPBPR):
            lists[label] = list_figures.of_bottoms(held, inputs.best_bottoms(rival, held.pairs))
    pairwise = score_figures.pairwise(held, methods | score_figures.pair_scorers(recommender, held))
    reports = (lists, score_figures.figures(held, methods), pairwise)
    return rows(score for report in reports for score in protocol.as_scores(report))


@dataclass(frozen=True)
class _Inputs:
    """Turns held-out outfits into what a rival is given. `features` has a row per catalog item."""

    recommender: Recommender
    features: Tensor

    def scorer(self, rival: Rival) -> ScoreFunction:
        def score(cases: np.ndarray) -> np.ndarray:
            slots = [slot for slot in SLOTS if (cases[slot] != ABSENT).any()]
            pieces = {slot: self._of(cases[slot]) for slot in slots}
            batch = RivalBatch(pieces, self._users(rival, cases), self._known(cases["bottom"]))
            return rival.score(batch).numpy()

        return score

    def best_bottoms(self, rival: GPBPR, pairs: np.ndarray) -> np.ndarray:
        candidates = self.recommender.catalog.rows("bottom")
        described = rival.bottom(self._of(candidates), self._known(candidates))
        queries = rival.query(self._of(pairs["top"]), self._users(rival, pairs))
        k = min(list_figures.KS[-1], len(candidates))
        best = [(batch @ described.T).topk(k).indices for batch in queries.split(256)]
        return candidates[torch.cat(best).numpy()]

    def _of(self, items: np.ndarray) -> Tensor:
        """An absent piece has zeros, which is its slot's mean."""
        places = torch.from_numpy(items.copy())
        return self.features[places].float() * (places != ABSENT)[:, None]

    def _known(self, items: np.ndarray) -> Tensor:
        return torch.from_numpy(self.recommender.index.known[items])

    def _users(self, rival: Rival, cases: np.ndarray) -> Tensor:
        users = cases["user"] if rival.personal else np.full(len(cases), ABSENT)
        return torch.from_numpy(self.recommender.tastes.places(users))


def _features(recommender: Recommender) -> Tensor:
    model, catalog = recommender.model, recommender.catalog
    reader = ItemReader.of(catalog, model)
    features = torch.zeros(len(catalog.items), model.projection.width, dtype=torch.half)
    for slot in SLOTS:
        for items in chunks(catalog.rows(slot), 4096):
            raw = torch.from_numpy(reader.features(items))
            features[items.tolist()] = model.projection(slot, raw).half()
    return features
