"""Train the Fashion Hash Net."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import ABSENT, chunks, few
from garmrec.catalog import records
from garmrec.errors import GarmrecError
from garmrec.fhn.declaration import FHNSettings
from garmrec.fhn.network import sign
from garmrec.slots import PAIRS, PIECE_SLOTS, PIECES, SLOTS
from garmrec.training import loop, losses
from garmrec.training.data import TrainingData
from garmrec.training.outfit_task import Outfits, OutfitTask
from garmrec.training.session import Point, Session

#: By piece, relaxed codes of shape (n, modalities, bits). They are zeros where it is absent.
type Codes = dict[str, Tensor]
#: The share of tops that are trained without their text, as an uploaded photo will be.
_NO_TEXT = 0.3
#: With this β, a relaxed code is ±1.
_HARD = 1e4
_SLOT_OF = {piece: SLOTS[number] for piece, number in zip(PIECES, PIECE_SLOTS, strict=True)}
_PAIRS = [(PIECES[first], PIECES[second]) for first, second in PAIRS]
#: The match loss is a mean over both directions of each two slots.
_DIRECTIONS = len(SLOTS) * (len(SLOTS) - 1)


class FHNTask(OutfitTask):
    """Rank real outfits above others, on codes that harden as the training goes on."""

    part, label = "fhn", "Learning outfit codes (FHN)"

    def __init__(self, data: TrainingData) -> None:
        settings: FHNSettings = data.settings.fhn
        super().__init__(
            data, settings, text=settings.modality != "image", pictures=settings.finetune != "no"
        )
        self.settings, self.fhn = settings, data.model.fhn

    def parameter_groups(self) -> list[dict[str, Any]]:
        fhn, rate = self.fhn, self.settings.rate
        weights = [fhn.match_weights, fhn.taste_weights, fhn.alpha]
        tuned = list(fhn.backbone.parameters()) if fhn.backbone else []
        tuned_scale = min(1, 1e-5 / rate) if self.settings.pretrained else 1
        return [
            {"params": list(fhn.heads.parameters())},
            {"params": [fhn.users], "lr_scale": max(1, 1e-2 / rate), "weight_decay": 0},
            {"params": weights, "lr_scale": max(1, 1e-3 / rate), "weight_decay": 0},
            {"params": tuned, "lr_scale": tuned_scale, "weight_decay": 0},
        ]

    def forward(self, batch: Outfits, done: float) -> Tensor:
        paper = self.settings.loss == "bpr"
        beta = math.sqrt(1 + int(done * self.settings.epochs)) if paper else 1 + 5 * done
        codes, user = self._codes(batch, beta)
        with torch.autocast(user.device.type, enabled=False):
            loss = user.sum() * 0  # so that the users' codes have a gradient under any settings
            if self.settings.modality == "both":
                loss = loss + self._image_against_text(codes, batch)
                bare = torch.rand(len(user), 1, 1, device=user.device) < _NO_TEXT
                codes["top"] = torch.where(bare, self.fhn.without_text(codes["top"]), codes["top"])
            if paper:
                return loss + self._against_one(codes, user, batch)
        return loss + self._against_batch(codes, user, batch)

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        real, shuffled = self.matches(few(examples, 256 if self.reads_pictures else 4096))
        wins = (real[:, None] - shuffled).sign()
        return {"valid AUC": float((wins.mean() + 1) / 2)}

    def matches(self, examples: np.ndarray) -> tuple[Tensor, Tensor]:
        """With hard codes, the match of outfits, and of their pieces mixed within each group."""
        batch = self.batch(examples)
        codes, user = self._codes(batch, _HARD)
        nobody, rng = torch.zeros_like(user), np.random.default_rng(0)
        groups = batch.groups.cpu().numpy()
        mixed = {piece: code[_shuffled_within(groups, rng)] for piece, code in codes.items()}
        return self._score(codes, nobody), self._score(mixed, nobody)

    def _codes(self, batch: Outfits, beta: float) -> tuple[Codes, Tensor]:
        """The pieces' codes, and the users', which are zeros for an outfit without one."""
        codes = {}
        for piece, items in batch.pieces.items():
            relaxed = self.fhn.relaxed(_SLOT_OF[piece], items, beta)
            codes[piece] = relaxed * batch.present[piece][:, None, None]
        nobody_first = F.pad(self.fhn.users, (0, 0, 1, 0))
        users = F.embedding(batch.users - ABSENT, nobody_first)
        return codes, (beta * users).tanh()[:, None]

    def _score(self, codes: Codes, user: Tensor) -> Tensor:
        """Equation 3, on relaxed codes."""
        match, taste = self.fhn.weights()
        present = {piece: code.flatten(1).any(1).float() for piece, code in codes.items()}
        pairs = _pairs_among(codes)
        agreements = [(codes[one] * codes[other] * match).sum((1, 2)) for one, other in pairs]
        agreement = torch.stack(agreements).sum(0)
        liking = (torch.stack(list(codes.values())).sum(0) * user * taste).sum((1, 2))
        pair_count = sum(present[one] * present[other] for one, other in pairs)
        return 3 * (agreement / pair_count + liking / sum(present.values()))

    def _image_against_text(self, codes: Codes, batch: Outfits) -> Tensor:
        """Equation 13, as a mean over the pieces."""
        terms = []
        for piece, code in codes.items():
            own = code[batch.present[piece]]
            terms.append(visual_semantic_loss(image=own[:, 0], text=own[:, 1]))
        return 0.1 * sum(terms, torch.zeros(())) / len(terms)

    def _against_one(self, codes: Codes, user: Tensor, batch: Outfits) -> Tensor:
        """The paper's loss. A negative mixes other outfits' pieces, or is another user's outfit."""
        count, device = len(user), user.device
        other = torch.randperm(count, device=device)
        drawn = torch.rand(count, device=device) < self.settings.hard
        is_hard = drawn & (batch.users[other] != batch.users)
        negative = {
            piece: code[torch.where(is_hard, other, torch.randperm(count, device=device))]
            for piece, code in codes.items()
        }
        return losses.ranking_loss(self._score(codes, user), self._score(negative, user))

    def _against_batch(self, codes: Codes, user: Tensor, batch: Outfits) -> Tensor:
        """Each piece must pick its partners, and each user their pieces, from the whole batch."""
        match, taste = self.fhn.weights()
        terms = []
        if self.settings.terms != "taste":
            terms += self._match_losses(codes, match, batch)
        if self.settings.terms != "match" and len(self.fhn.users):
            terms += self._taste_losses(codes, user, taste, batch)
        nothing = codes["top"].sum() * 0
        return torch.stack([nothing, *terms]).sum()

    def _match_losses(self, codes: Codes, match: Tensor, batch: Outfits) -> list[Tensor]:
        same_group = self.settings.same_group * (batch.groups[:, None] == batch.groups)
        terms = []
        for one, other in _pairs_among(codes):
            products = (codes[one] * match).flatten(1) @ codes[other].flatten(1).T
            scores = products.float() + same_group
            both = batch.present[one] & batch.present[other]
            for direction in (scores, scores.T):
                terms.append(losses.batch_ranking_loss(direction, both) / _DIRECTIONS)
        return terms

    def _taste_losses(
        self, codes: Codes, user: Tensor, taste: Tensor, batch: Outfits
    ) -> list[Tensor]:
        liking = {
            piece: ((user * taste)[:, 0] @ code.sum(1).T).float() for piece, code in codes.items()
        }
        someone = batch.users != ABSENT
        # Simulated users are made from the items, so they must not bend the items' codes much.
        share = 0.33 if self.data.catalog.has_real_users else 0.08
        terms = [
            share * losses.batch_ranking_loss(scores, someone & batch.present[piece])
            for piece, scores in liking.items()
        ]
        whole_outfit = torch.stack(list(liking.values())).sum(0)
        return [*terms, self.settings.hard * losses.batch_ranking_loss(whole_outfit, someone)]


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Fit the codes, then write down which shoes each bottom was worn with."""
    points = loop.fit(FHNTask(data), session, key)
    fhn = data.model.fhn
    with torch.no_grad():
        fhn.hasher.copy_(fhn.hasher.half())  # as it will be stored
        worn = records.distinct(records.having(data.used, "shoes"), "bottom", "shoes")
        for pairs in chunks(worn, 4096):
            hashed = sign(data.items(pairs["shoes"]).features @ fhn.hasher).float()
            fhn.worn_with.index_add_(0, data.tensor(data.known.rows(pairs["bottom"])), hashed)
    return points


def check(data: TrainingData) -> None:
    catalog = data.catalog
    if (
        data.metadata.text_width
        and catalog.text_vectors is None
        and not catalog.items["text"].any()
    ):
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no item text. Set fhn.modality=image."
        )
    if data.settings.fhn.terms == "taste" and not data.metadata.users:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no users, so taste alone cannot be trained."
        )


def plan(data: TrainingData) -> dict[str, float]:
    settings: FHNSettings = data.settings.fhn
    per_outfit = 1e-4 if settings.finetune == "no" else 0.05
    return {FHNTask.label: len(data.used) * settings.epochs * per_outfit}


def visual_semantic_loss(image: Tensor, text: Tensor, margin: float = 0.1) -> Tensor:
    """Equation 13, on the mean product of bits, with the batch as negatives."""
    similarity = image @ text.T / image.shape[1]
    own = similarity.diagonal()
    hinges = F.relu(margin - own[:, None] + similarity) + F.relu(margin - own + similarity)
    others = ~torch.eye(len(own), dtype=torch.bool, device=own.device)
    return (hinges * others).sum() / max(1, len(own) * (len(own) - 1))


def _pairs_among(codes: Codes) -> list[tuple[str, str]]:
    return [(one, other) for one, other in _PAIRS if one in codes and other in codes]


def _shuffled_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A permutation that sends each place to one of the same group."""
    shuffled_by_group = np.lexsort((rng.random(len(groups)), groups))
    rank_by_group = np.argsort(np.argsort(groups, kind="stable"))
    return shuffled_by_group[rank_by_group]
