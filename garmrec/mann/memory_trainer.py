"""Train the write controller, and fill the memory."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.arrays import chunks
from garmrec.catalog import records
from garmrec.mann.declaration import MemorySettings
from garmrec.mann.memory import closest, controller_loss
from garmrec.model.network import Items
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

LABEL = "Filling the memory"
#: From a batch's errors and its places among the pairs, which pairs are to be written.
type WritePolicy = Callable[[Tensor, Tensor], Tensor]
#: Memory starts each pass with this many real pairs, so that there is something to read.
_FIRST = 11
_TINY_ERROR = 0.02


class WritePass(NamedTuple):
    """The pairs written in one pass, and what was seen on the way."""

    pairs: Tensor
    keys: Tensor
    strength: Tensor
    errors: Tensor
    #: After each batch, how many pairs had been seen and how many written.
    growth: list[tuple[int, int]]


class MemoryWriter:
    """Holds the codes of the training pairs. The autoencoder and the FHN are frozen."""

    @torch.no_grad()
    def __init__(self, data: TrainingData) -> None:
        self.data, self.model = data, data.model
        self.settings: MemorySettings = data.settings.memory
        pairs = records.distinct(data.used, "top", "bottom")
        self.pairs = pairs[np.random.default_rng(data.settings.seed).permutation(len(pairs))]
        #: Each pair's top and bottom, as places among the worn ones.
        self.tops = data.tensor(data.known_tops.rows(self.pairs["top"]))
        self.bottoms = data.tensor(data.known.rows(self.pairs["bottom"]))
        self._demand = self.bottoms.bincount()[self.bottoms]
        coder, keys, top_codes, values = self.model.autoencoder, [], [], []
        for rows in chunks(data.worn["top"], 256):
            tops = self._items(rows)
            top_codes.append(coder.encode("top", tops))
            groups = data.tensor(data.group_labels[rows])
            keys.append(self.model.memory.key(tops, groups, self.model.parts))
        for rows in chunks(data.worn["bottom"], 256):
            values.append(coder.encode("bottom", self._items(rows)))
        self.keys, self.top_codes, self.values = map(torch.cat, (keys, top_codes, values))
        self._directions = F.normalize(self.values - self.values.mean(0))

    @torch.no_grad()
    def write(self, policy: WritePolicy, room: int, batch_size: int | None = None) -> WritePass:
        """One pass over the pairs. Once the memory has `room` entries, it takes no more."""
        total, device = len(self.pairs), self.keys.device
        batch_size = batch_size or int(np.clip(total // 40, 4, 512))
        count = min(_FIRST, room)
        written = torch.arange(total, device=device)
        key_sums = self.keys[self.tops[:room]]
        keys, strength = key_sums.clone(), torch.ones(room, device=device)
        errors, growth = [torch.zeros(0, device=device)], [(count, count)]
        for start in range(count, total, batch_size):
            batch = torch.arange(start, min(total, start + batch_size), device=device)
            own_keys = self.keys[self.tops[batch]]
            _, read = closest(own_keys, keys[:count], self.settings.reads, ordered=False)
            error, best = self._errors(batch, self.bottoms[written[:count]], read).min(1)
            error = self._weighed(error, batch)
            chosen = policy(error, batch)
            chosen &= chosen.cumsum(0) <= room - count
            if self.settings.merge:
                best_entry = read.gather(1, best[:, None])[:, 0]
                merging = ~chosen & (self.bottoms[written[best_entry]] == self.bottoms[batch])
                entries = best_entry[merging]
                key_sums.index_add_(0, entries, own_keys[merging])
                strength.index_add_(0, entries, torch.ones_like(error[merging]))
                keys[entries] = F.normalize(key_sums[entries])
            new = slice(count, count + int(chosen.sum()))
            written[new] = batch[chosen]
            key_sums[new] = keys[new] = own_keys[chosen]
            count = new.stop
            errors.append(error)
            growth.append((start + len(batch), count))
        return WritePass(written[:count], keys[:count], strength[:count], torch.cat(errors), growth)

    def _items(self, rows: np.ndarray) -> Items:
        reads_text = self.model.metadata.text_width > 0
        return self.data.items(rows, pictures=self.model.reads_pictures, text=reads_text)

    def _errors(self, batch: Tensor, stored: Tensor, read: Tensor) -> Tensor:
        """How far each of the K recalled bottoms is from the true one."""
        if self.settings.error == "codes":
            truth = self._directions[self.bottoms[batch]]
            cosines = truth @ self._directions.index_select(0, stored).T
            return (1 - cosines.gather(1, read)).clamp(min=0)
        coder, bottoms = self.model.autoencoder, self.pairs["bottom"][batch.cpu().numpy()]
        truth = coder.target(self.data.items(bottoms, pictures=True).need_pictures())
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


def fit(data: TrainingData, session: Session, key: str) -> list[Point]:
    """Fill the memory as the settings say."""
    writer, memory = MemoryWriter(data), data.model.memory
    settings, total = writer.settings, len(writer.pairs)
    share = 1 if settings.writes == "all" else settings.share
    room = min(total, settings.limit, max(_FIRST, int(share * total + 1e-6)))
    points: list[Point] = []
    if settings.writes == "controller" and room < total:
        written, points = _controlled(writer, room, session)
    else:
        written = writer.write(_evenly(room, total), room)
    tops, bottoms = writer.tops[written.pairs], writer.bottoms[written.pairs]
    memory.keys, memory.values = written.keys, writer.values[bottoms]
    memory.strength, memory.outfits = written.strength, torch.stack([tops, bottoms], 1)
    return points + _growth(written)


def plan(data: TrainingData) -> dict[str, float]:
    per_pair = 5e-3 if data.settings.autoencoder.architecture == "paper" else 1e-4
    return {LABEL: len(data.used) * data.settings.memory.epochs * per_pair}


def _evenly(room: int, total: int) -> WritePolicy:
    """Write at even intervals. The pairs are in random order, so this keeps random ones."""
    share = (room - min(_FIRST, room)) / max(1, total - _FIRST)

    def entries_due(seen: Tensor) -> Tensor:
        return ((seen - _FIRST) * share + 1e-4).floor()

    return lambda _, places: entries_due(places + 1) > entries_due(places)


def _controlled(writer: MemoryWriter, room: int, session: Session) -> tuple[WritePass, list[Point]]:
    """Train the controller while searching for the error scale at which the memory just fits.

    An error e becomes e / (e + scale), which spans 0 to 1 and is one half at the scale.
    """
    controller, epochs = writer.model.memory.controller, writer.settings.epochs
    # The bias learns slowly, or the commoner verdict would win before the slope has grown.
    groups = [
        {"params": [controller.unit.weight], "lr": 0.3},
        {"params": [controller.unit.bias], "lr": 0.002},
    ]
    optimiser = torch.optim.Adam(groups)
    total, scale = len(writer.pairs), 0.02
    overfills, fits = 0.0, math.inf  # the closest scales so far on either side
    points: list[Point] = []

    def scaled(errors: Tensor) -> Tensor:
        return errors / (errors + scale)

    def learning(errors: Tensor, _: Tensor) -> Tensor:
        with torch.enable_grad():
            chance = controller(scaled(errors))
            optimiser.zero_grad()
            controller_loss(scaled(errors), chance).backward()
        optimiser.step()
        return chance.detach() > 0.5

    for epoch in range(epochs):
        written = writer.write(learning, min(total, 2 * room))
        errors = scaled(written.errors)
        loss = controller_loss(errors, controller(errors).detach())
        points.append({"name": "loss", "x": epoch + 1, "y": float(loss)})
        session.callback.curves("memory", points + _growth(written))
        session.callback.progress(LABEL, epoch + 1, epochs + 1)
        if len(written.pairs) > room:
            overfills = scale
        else:
            fits = scale
        guess = float(written.errors.cpu().quantile(1 - 0.97 * room / total)) + 1e-5
        scale = _next_scale(overfills, fits, guess)
    if fits < math.inf:
        scale = fits
    return writer.write(lambda errors, _: controller(scaled(errors)) > 0.5, room), points


def _next_scale(overfills: float, fits: float, guess: float) -> float:
    """Bisect once both sides are known. Until then, move towards the side that is missing."""
    if overfills and fits < math.inf:
        return math.sqrt(overfills * fits)
    return max(guess, 1.3 * overfills) if overfills else min(guess, fits / 1.3)


def _growth(written: WritePass) -> list[Point]:
    steps = written.growth[:: max(1, len(written.growth) // 50)] + written.growth[-1:]
    return [{"name": "entries", "x": seen, "y": size} for seen, size in dict(steps).items()]
