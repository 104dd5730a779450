"""Train the Fashion Hash Net."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import chunks, few
from garmrec.models import losses
from garmrec.models.fhn import sign
from garmrec.slots import PAIRS, PIECE_SLOTS
from garmrec.training import loop
from garmrec.training.data import BOTTOM, SHOES, TrainingData
from garmrec.training.outfit_task import Outfits, OutfitTask
from garmrec.training.session import Point, Session

#: The share of tops that are trained without their text, as an uploaded photo will be.
_NO_TEXT = 0.3


class FHNTask(OutfitTask):
    """Codes are (n, modalities, bits), and zeros for an absent piece or user."""

    part, label = "fhn", "Learning outfit codes (FHN)"

    def __init__(self, data: TrainingData) -> None:
        settings = data.settings.fhn
        super().__init__(
            data, settings, text=settings.modality != "image", pictures=settings.finetune != "no"
        )
        self.settings, self.fhn = settings, data.model.fhn

    def groups(self) -> list[dict[str, Any]]:
        fhn, rate = self.fhn, self.settings.rate
        weights = [fhn.match_weights, fhn.taste_weights, fhn.alpha]
        tuned = list(fhn.backbone.parameters()) if fhn.backbone else []
        return [
            {"params": list(fhn.heads.parameters())},
            {"params": [fhn.users], "pace": max(1, 1e-2 / rate), "weight_decay": 0},
            {"params": weights, "pace": max(1, 1e-3 / rate), "weight_decay": 0},
            {
                "params": tuned,
                "pace": min(1, 1e-5 / rate) if self.settings.pretrained else 1,
                "weight_decay": 0,
            },
        ]

    def forward(self, batch: Outfits, done: float) -> Tensor:
        paper = self.settings.loss == "bpr"
        beta = math.sqrt(1 + int(done * self.settings.epochs)) if paper else 1 + 5 * done
        codes, user = self._codes(batch, beta)
        with torch.autocast(user.device.type, enabled=False):
            loss = user.sum() * 0
            if self.settings.modality == "both":
                pieces = (code[batch.there[:, i]] for i, code in codes.items())
                loss = loss + 0.1 * sum(
                    losses.visual_semantic_loss(c[:, 0], c[:, 1]) for c in pieces
                ) / len(codes)
                bare = torch.rand(len(user), 1, 1, device=user.device) < _NO_TEXT
                codes[0] = torch.where(bare, self.fhn.without_text(codes[0]), codes[0])
            if paper:
                return loss + self._against_one(codes, user, batch)
        return loss + self._against_batch(codes, user, batch)

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        real, shuffled = self.matches(few(examples, 256 if self.needs["pictures"] else 4096))
        return {"valid AUC": float(((real[:, None] - shuffled).sign().mean() + 1) / 2)}

    def matches(self, examples: np.ndarray) -> tuple[Tensor, Tensor]:
        """With hard codes, the match of outfits, and of their pieces mixed within each group."""
        batch = self.batch(examples)
        codes, user = self._codes(batch, 1e4)
        nobody, rng = torch.zeros_like(user), np.random.default_rng(0)
        groups = batch.groups.cpu().numpy()
        place = np.argsort(np.argsort(groups, kind="stable"))
        mixed = {
            i: code[np.lexsort((rng.random(len(groups)), groups))[place]]
            for i, code in codes.items()
        }
        return self._score(codes, nobody), self._score(mixed, nobody)

    def _codes(self, batch: Outfits, beta: float) -> tuple[dict[int, Tensor], Tensor]:
        codes = {
            i: self.fhn.relaxed(PIECE_SLOTS[i], items, beta) * batch.there[:, i, None, None]
            for i, items in enumerate(batch.pieces)
            if items is not None
        }
        table = F.pad(self.fhn.users, (0, 0, 1, 0))
        return codes, (beta * F.embedding(batch.users + 1, table)).tanh()[:, None]

    def _score(self, codes: dict[int, Tensor], user: Tensor) -> Tensor:
        """Equation 3, on relaxed codes."""
        match, taste = self.fhn.weights()
        there = {i: code.flatten(1).any(1).float() for i, code in codes.items()}
        pairs = [(i, j) for i, j in PAIRS if i in codes and j in codes]
        agreement = torch.stack([(codes[i] * codes[j] * match).sum((1, 2)) for i, j in pairs]).sum(
            0
        )
        liking = (torch.stack(list(codes.values())).sum(0) * user * taste).sum((1, 2))
        return 3 * (
            agreement / sum(there[i] * there[j] for i, j in pairs) + liking / sum(there.values())
        )

    def _against_one(self, codes: dict[int, Tensor], user: Tensor, batch: Outfits) -> Tensor:
        """The paper's loss. A negative mixes other outfits' pieces, or is another user's outfit."""
        count, device = len(user), user.device
        other = torch.randperm(count, device=device)
        hard = (torch.rand(count, device=device) < self.settings.hard) & (
            batch.users[other] != batch.users
        )
        negative = {
            i: code[torch.where(hard, other, torch.randperm(count, device=device))]
            for i, code in codes.items()
        }
        return losses.ranking_loss(self._score(codes, user), self._score(negative, user))

    def _against_batch(self, codes: dict[int, Tensor], user: Tensor, batch: Outfits) -> Tensor:
        """Each piece must pick its partners, and each user their pieces, from the whole batch."""
        match, taste = self.fhn.weights()
        same = self.settings.same_group * (batch.groups[:, None] == batch.groups)
        terms = []
        for i, j in PAIRS if self.settings.terms != "taste" else ():
            if i in codes and j in codes:
                scores = ((codes[i] * match).flatten(1) @ codes[j].flatten(1).T).float() + same
                both = batch.there[:, i] & batch.there[:, j]
                terms += [losses.batch_ranking_loss(s, both) / 6 for s in (scores, scores.T)]
        if self.settings.terms != "match" and len(self.fhn.users):
            liking = {
                i: ((user * taste)[:, 0] @ code.sum(1).T).float() for i, code in codes.items()
            }
            someone = batch.users >= 0
            # Simulated users are made from the items, so they must not bend the items' codes much.
            share = 0.33 if self.data.catalog.has_real_users else 0.08
            terms += [
                share * losses.batch_ranking_loss(v, someone & batch.there[:, i])
                for i, v in liking.items()
            ]
            whole = torch.stack(list(liking.values())).sum(0)
            terms.append(self.settings.hard * losses.batch_ranking_loss(whole, someone))
        return torch.stack([codes[0].sum() * 0, *terms]).sum()


def train(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Fit the codes, then write down which shoes each bottom was worn with."""
    task = FHNTask(data)
    points = loop.fit(task, session, key)
    fhn = task.fhn
    with torch.no_grad():
        fhn.hasher.copy_(fhn.hasher.half())
        pairs = np.unique(data.used[data.used[:, SHOES] >= 0][:, [BOTTOM, SHOES]], axis=0)
        for bottoms, shoes in (part.T for part in chunks(pairs, 4096)):
            hashed = sign(data.items(shoes).features @ fhn.hasher).float()
            fhn.worn_with.index_add_(0, data.tensor(data.known[bottoms]), hashed)
    return points
