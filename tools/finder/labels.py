"""Model-labelled masks for photos that come with none."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.vision import dinov2, finder
from garmrec.vision.backdrop import border_mask, disc, solid
from garmrec.vision.finder_network import BACKDROP, CLASSES, LABELS
from tools.finder import sam
from tools.finder.sources import UNKNOWN, Photo

_SIDE = 26 * dinov2.PATCH
#: A region of SAM's takes a label if this much of it was guessed to have that label.
_PURE = 0.8
_CLICKS_A_LABEL = 4


def of_lying_garments(photos: list[Photo]) -> list[Photo]:
    """The photos in which SAM finds something that keeps clear of the edge, labelled."""
    labelled = [photo._replace(labels=_in_the_middle(photo)) for photo in photos]
    return [photo for photo in labelled if (photo.labels != BACKDROP).mean() > 0.08]


def _in_the_middle(photo: Photo) -> np.ndarray:
    size = photo.rgb.shape[1::-1]
    clicks = np.array([(x, y) for x in (0.3, 0.42, 0.58, 0.7) for y in (0.3, 0.45, 0.6)]) * size
    edge = border_mask(photo.rgb.shape[:2], 0.02)
    inner = [region for region in sam.regions(photo.rgb, clicks) if region[edge].mean() < 0.25]
    # A jacket or a pair of shoes comes in halves, but a click between two legs finds the floor.
    chosen = sorted(inner, key=np.sum)[-1:] if photo.slot == "bottom" else inner
    found = np.any([np.zeros_like(edge), *chosen], 0)
    mask = solid(cv2.morphologyEx(found.astype(np.uint8), cv2.MORPH_OPEN, disc(2)))
    return mask * np.uint8(LABELS[photo.slot])


def of_people(photos: list[Photo]) -> list[Photo]:
    """A linear rule on DINOv2's patches spreads the known labels, and SAM gives the outlines."""
    guesses = _guesses(photos)
    return [
        photo._replace(labels=_outlined(photo.rgb, guess))
        for photo, guess in zip(photos, guesses, strict=True)
    ]


def _guesses(photos: list[Photo]) -> list[np.ndarray]:
    """A coarse label for each pixel. A photo can get only the labels that its seeds have."""
    patches = torch.cat([_patches(photo.rgb) for photo in photos])
    grid = patches.shape[1:3]
    seeds = [cv2.resize(p.labels, grid, interpolation=cv2.INTER_NEAREST_EXACT) for p in photos]
    rule = _fitted_rule(patches, torch.from_numpy(np.stack(seeds)).long())
    guesses = []
    for photo, own in zip(photos, patches, strict=True):
        logits = rule(own.float()).detach().numpy()
        logits = cv2.resize(logits, photo.labels.shape[::-1], interpolation=cv2.INTER_CUBIC)
        possible = np.setdiff1d(photo.labels, [UNKNOWN])
        guesses.append(possible[logits[..., possible].argmax(2)])
    return guesses


def _patches(rgb: np.ndarray) -> Tensor:
    return dinov2.tokens(finder.squashed([rgb], _SIDE)).patches.permute(0, 2, 3, 1).bfloat16()


def _fitted_rule(patches: Tensor, seeds: Tensor) -> nn.Module:
    """Logistic regression, under a loss that gives up on the few seeds that are wrong."""
    known, labels = patches[seeds != UNKNOWN], seeds[seeds != UNKNOWN]
    chances = 1 / torch.bincount(labels)[labels].sqrt()
    rule = nn.Linear(known.shape[1], CLASSES)
    optimiser = torch.optim.AdamW(rule.parameters(), 1e-3, weight_decay=0.1)
    for batch in torch.multinomial(chances, 400 * 1024, replacement=True).split(1024):
        right = F.softmax(rule(F.dropout(known[batch].float(), 0.3)), 1).gather(
            1, labels[batch, None]
        )
        optimiser.zero_grad()
        (1 - (right + 1e-6).sqrt()).mean().backward()
        optimiser.step()
    return rule


def _outlined(rgb: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Each pixel goes by the vote of the pure regions that hold it, or else by the guess."""
    votes = 0.5 * np.eye(CLASSES, dtype=np.float32)[guess]
    totals = np.bincount(guess.ravel(), minlength=CLASSES)
    for region in sam.regions(rgb, _clicks(guess)):
        counts = np.bincount(guess[region], minlength=CLASSES)
        holds_several = (counts > 0.4 * totals).sum() > 1
        if counts.max() > _PURE * counts.sum() and not holds_several:
            votes[region, counts.argmax()] += 1
    return cv2.GaussianBlur(votes, (0, 0), 0.7).argmax(2).astype(np.uint8)


def _clicks(guess: np.ndarray) -> np.ndarray:
    """For each label, points that lie deep inside it and far from each other."""
    clicks = []
    for label in np.unique(guess):
        room = np.pad(guess == label, 1).astype(np.uint8)
        for _ in range(_CLICKS_A_LABEL):
            _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(room, cv2.DIST_L2, 3))
            if depth > 3:
                clicks.append((x - 1, y - 1))
                cv2.circle(room, (x, y), round(2 * depth), 0, cv2.FILLED)
    return np.array(clicks)


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The intersection of two masks over their union."""
    one, other = one > 0, other > 0
    return float((one & other).sum() / (one | other).sum())
