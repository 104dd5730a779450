"""Train the write controller, and fill the memory."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import chunks
from garmrec.encoding.encoded import memory_key
from garmrec.models import losses
from garmrec.models.memory import closest
from garmrec.training.data import BOTTOM, TOP, TrainingData
from garmrec.training.session import Point, Session

LABEL = "Filling the memory"
#: Memory starts each pass with this many real pairs, so that there is something to read.
_FIRST = 11
_TINY_ERROR = 0.02


class Filled(NamedTuple):
    """The pairs written in one pass, and what was seen on the way."""

    pairs: Tensor
    keys: Tensor
    strength: Tensor
    errors: Tensor
    growth: list[tuple[int, int]]


class Filler:
    """Holds the codes of the training pairs. The autoencoder and the FHN are frozen."""

    @torch.no_grad()
    def __init__(self, data: TrainingData) -> None:
        self.data, self.model, self.settings = data, data.model, data.settings.memory
        pairs = np.unique(data.used[:, [TOP, BOTTOM]], axis=0)
        self.pairs = pairs[np.random.default_rng(data.settings.seed).permutation(len(pairs))]
        self.tops = data.tensor(np.searchsorted(data.tops, self.pairs[:, 0]))
        self.bottoms = data.tensor(data.known[self.pairs[:, 1]])
        self._demand = self.bottoms.bincount()[self.bottoms]
        pictures, text = self.model.reads_pictures, self.model.facts.text_width > 0
        keys: list[Tensor] = []
        codes: list[list[Tensor]] = [[], []]
        for slot, rows in enumerate((data.tops, data.bottoms)):
            for part in chunks(rows, 256):
                items = data.items(part, pictures=pictures, text=text)
                codes[slot].append(self.model.autoencoder.encode(slot, items))
                if slot == 0:
                    keys.append(memory_key(self.model, items, data.group_labels[part]))
        self.keys, self.top_codes, self.values = (torch.cat(parts) for parts in (keys, *codes))
        self._directions = F.normalize(self.values - self.values.mean(0))

    @torch.no_grad()
    def fill(
        self, write: Callable[[Tensor, Tensor], Tensor], room: int, size: int | None = None
    ) -> Filled:
        """One pass. `write(errors, pairs)` picks from each batch; a full memory takes no more."""
        total, device = len(self.pairs), self.keys.device
        size = size or int(np.clip(total // 40, 4, 512))
        count = min(_FIRST, room)
        written = torch.arange(total, device=device)
        sums = self.keys[self.tops[:room]]
        keys, strength = sums.clone(), torch.ones(room, device=device)
        errors, growth = [torch.zeros(0, device=device)], [(count, count)]
        for start in range(count, total, size):
            batch = torch.arange(start, min(total, start + size), device=device)
            own = self.keys[self.tops[batch]]
            _, read = closest(own, keys[:count], self.settings.reads, ordered=False)
            error, best = self._errors(batch, self.bottoms[written[:count]], read).min(1)
            error = self._weighed(error, batch)
            chosen = write(error, batch)
            chosen &= chosen.cumsum(0) <= room - count
            if self.settings.merge:
                into = read.gather(1, best[:, None])[:, 0]
                same = ~chosen & (self.bottoms[written[into]] == self.bottoms[batch])
                sums.index_add_(0, into[same], own[same])
                strength.index_add_(0, into[same], torch.ones_like(error[same]))
                keys[into[same]] = F.normalize(sums[into[same]])
            new = slice(count, count := count + int(chosen.sum()))
            written[new], sums[new], keys[new] = batch[chosen], own[chosen], own[chosen]
            errors.append(error)
            growth.append((start + len(batch), count))
        return Filled(written[:count], keys[:count], strength[:count], torch.cat(errors), growth)

    def _errors(self, batch: Tensor, stored: Tensor, read: Tensor) -> Tensor:
        """How far each of the K recalled bottoms is from the true one."""
        if self.settings.error == "codes":
            truth = self._directions[self.bottoms[batch]]
            return (1 - (truth @ self._directions.index_select(0, stored).T).gather(1, read)).clamp(
                min=0
            )
        coder = self.model.autoencoder
        truth = coder.target(
            self.data.items(self.pairs[batch.cpu().numpy(), 1], pictures=True).need_pictures()
        )
        tops = self.top_codes[self.tops[batch]]
        sketches = (coder.draft(tops, self.values[column]) for column in stored[read].T)
        return torch.stack([(sketch - truth).square().flatten(1).mean(1) for sketch in sketches], 1)

    def _weighed(self, error: Tensor, batch: Tensor) -> Tensor:
        """What memory loses by lacking these pairs: their error, over all pairs with that bottom.

        The error alone would keep the oddest bottoms and drop the most worn. A bottom that is only
        like the true one is still not it, so any error but a tiny one counts in full.
        """
        if not self.settings.demand:
            return error
        return self._demand[batch] * error / (error + _TINY_ERROR)


def train(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Fill the memory as the settings say."""
    filler, settings, memory = Filler(data), data.settings.memory, data.model.memory
    total = len(filler.pairs)
    share = 1 if settings.writes == "all" else settings.share
    room = min(total, settings.limit, max(_FIRST, int(share * total + 1e-6)))
    points: list[Point] = []
    if settings.writes == "controller" and room < total:
        filled = _controlled(filler, room, session, points)
    else:
        # The pairs are in random order, so keeping them at an even pace is keeping random ones.
        pace = (room - min(_FIRST, room)) / max(1, total - _FIRST)
        filled = filler.fill(
            lambda _, at: (
                ((at - _FIRST + 1) * pace + 1e-4).floor() > ((at - _FIRST) * pace + 1e-4).floor()
            ),
            room,
        )
    memory.keys, memory.strength = filled.keys, filled.strength
    memory.values = filler.values[filler.bottoms[filled.pairs]]
    memory.outfits = torch.stack([filler.tops[filled.pairs], filler.bottoms[filled.pairs]], 1)
    return points + _growth(filled)


def _controlled(filler: Filler, room: int, session: Session, points: list[Point]) -> Filled:
    """Train the controller while searching for the error scale at which the memory just fits.

    An error e becomes e / (e + scale), which spans 0 to 1 and is one half at the scale.
    """
    controller, epochs = filler.model.memory.controller, filler.settings.epochs
    # The bias learns slowly, or the commoner verdict would win before the slope has grown.
    groups = [
        {"params": [controller.unit.weight], "lr": 0.3},
        {"params": [controller.unit.bias], "lr": 0.002},
    ]
    optimiser = torch.optim.Adam(groups)
    total, scale, low, high = len(filler.pairs), 0.02, 0.0, math.inf

    def write(errors: Tensor, _: Tensor) -> Tensor:
        scaled = errors / (errors + scale)
        with torch.enable_grad():
            chance = controller(scaled)
            optimiser.zero_grad()
            losses.controller_loss(scaled, chance).backward()
        optimiser.step()
        return chance.detach() > 0.5

    for epoch in range(epochs):
        filled = filler.fill(write, min(total, 2 * room))
        scaled = filled.errors / (filled.errors + scale)
        loss = losses.controller_loss(scaled, controller(scaled).detach())
        points.append({"name": "loss", "x": epoch + 1, "y": float(loss)})
        session.watcher.curves("memory", points + _growth(filled))
        session.watcher.progress(LABEL, epoch + 1, epochs + 1)
        low, high = (scale, high) if len(filled.pairs) > room else (low, scale)
        guess = float(filled.errors.cpu().quantile(1 - 0.97 * room / total)) + 1e-5
        if low and high < math.inf:
            scale = math.sqrt(low * high)
        else:
            scale = max(guess, 1.3 * low) if low else min(guess, high / 1.3)
    scale = high if high < math.inf else scale
    return filler.fill(lambda errors, _: controller(errors / (errors + scale)) > 0.5, room)


def _growth(filled: Filled) -> list[Point]:
    steps = filled.growth[:: max(1, len(filled.growth) // 50)] + filled.growth[-1:]
    return [{"name": "entries", "x": seen, "y": size} for seen, size in dict(steps).items()]
