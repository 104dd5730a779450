"""The one training loop: seeding, mixed precision, several processes, checkpoints."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from garmrec import devices
from garmrec.declaration import Fitting
from garmrec.errors import DivergedError
from garmrec.training.data import TrainingData
from garmrec.training.session import Point, Session

#: With `fit_valid`, the share of the epochs after which the valid split joins training.
_JOIN = 0.6


class Task(nn.Module):
    """One model's way of learning. `forward(batch, done)` gives the loss; `done` runs to 1."""

    #: The name of the part, and what the progress bar says while it trains.
    part: str
    label: str
    #: Whether batches come from the disk, and are worth preparing ahead.
    streams = False
    #: An epoch sees at most this many examples, drawn afresh.
    epoch_limit: int | None = None

    def __init__(self, data: TrainingData, fitting: Fitting) -> None:
        super().__init__()
        self.data, self.fitting = data, fitting

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        """What an epoch goes through, given outfits as records."""
        return outfits

    def batch(self, examples: np.ndarray, rng: np.random.Generator) -> Any:
        """What `forward` is given for some of the examples."""
        raise NotImplementedError

    def validate(self, examples: np.ndarray) -> dict[str, float]:
        """Figures for the curves, by name, from the valid split's examples."""
        return {}

    def after_epoch(self, epoch: int, session: Session) -> None:
        """Called with the model in evaluation mode."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's groups. A group's `lr_scale` multiplies the learning rate."""
        return [{"params": list(self.parameters())}]


def fit(task: Task, session: Session, key: str) -> list[Point]:
    """Train, going on from a checkpoint if there is one, and return the curves.

    Each epoch is seeded on its own, so a resumed run repeats an unbroken one.
    """
    fitting, data = task.fitting, task.data
    task.to(session.device)
    optimiser = _optimiser(task, session)
    first, points = _resume(task, optimiser, session, key)
    network: nn.Module = task
    if session.world > 1:
        network = DistributedDataParallel(task, find_unused_parameters=True)
    train, used, valid = (task.examples(own) for own in (data.train, data.used, data.valid))
    for epoch in range(first, fitting.epochs):
        valid_joined = data.settings.fit_valid and epoch >= math.ceil(_JOIN * fitting.epochs)
        examples = used if valid_joined else train
        measured = {"loss": _train_epoch(task, network, optimiser, examples, epoch, session)}
        _refuse_nan(task, measured["loss"], epoch)
        task.eval()
        with torch.no_grad():
            if len(valid) > 1 and not valid_joined:
                measured |= task.validate(valid)
            task.after_epoch(epoch + 1, session)
        points += [{"name": name, "x": epoch + 1, "y": value} for name, value in measured.items()]
        if session.checkpoints:
            _checkpoint(task, optimiser, session, key, {"epoch": epoch + 1, "points": points})
        session.callback.curves(task.part, points)
    task.eval()  # also when a checkpoint had left no epoch to train
    return points


def _optimiser(task: Task, session: Session) -> torch.optim.Optimizer:
    groups = [
        group | {"params": [p for p in group["params"] if p.requires_grad]}
        for group in task.parameter_groups()
    ]
    fused = session.device.type != "mps"
    return torch.optim.AdamW(
        groups, task.fitting.rate, weight_decay=task.fitting.decay, fused=fused
    )


def _train_epoch(
    task: Task,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    examples: np.ndarray,
    epoch: int,
    session: Session,
) -> float:
    """One pass, and its mean loss. `network` is the task, wrapped if several processes train."""
    seed = [task.data.settings.seed, epoch, *task.part.encode()]
    torch.manual_seed(int(np.random.default_rng([*seed, session.rank]).integers(2**62)))
    makers = _batches(task, examples, seed, session)
    prefetches = task.streams and devices.takes_threads(session.device)
    batches = _ahead(makers) if prefetches else (make() for make in makers)
    total = torch.zeros((), device=session.device)
    task.train()
    for step, batch in enumerate(batches):
        done = (epoch + (step + 0.5) / len(makers)) / task.fitting.epochs
        rate = task.fitting.rate * _schedule(done)
        for group in optimiser.param_groups:
            group["lr"] = rate * group.get("lr_scale", 1)
        with devices.mixed_precision(session.device):
            loss = network(batch, done)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.detach()
        session.callback.progress(task.label, done, 1)
    return float(total) / max(1, len(makers))


def _schedule(done: float) -> float:
    """The share of the peak learning rate: a linear warm-up, and then a cosine decay."""
    warm_up = done / 0.15
    decay = (1 + math.cos(math.pi * done)) / 1.9
    return min(warm_up, decay, 1)


def _refuse_nan(task: Task, loss: float, epoch: int) -> None:
    weights_are_finite = all(p.abs().sum().isfinite() for p in task.parameters())
    if not (math.isfinite(loss) and weights_are_finite):
        raise DivergedError(
            f"The loss became NaN in epoch {epoch + 1} of the {task.part} model. "
            f"Lower its learning rate ({task.part}.rate)."
        )


def _batches(
    task: Task, examples: np.ndarray, seed: list[int], session: Session
) -> list[Callable[[], Any]]:
    """Every process takes its share of each batch, so the steps are the same however many run."""
    order = np.random.default_rng(seed).permutation(len(examples))[: task.epoch_limit]
    if not len(order):
        return []
    order = np.resize(order, max(len(order), 2 * session.world))
    steps = max(1, len(order) // max(task.fitting.batch, 2 * session.world))
    return [
        partial(
            task.batch,
            examples[part[session.rank :: session.world]],
            np.random.default_rng([*seed, step, session.rank]),
        )
        for step, part in enumerate(np.array_split(order, steps))
    ]


def _ahead(makers: list[Callable[[], Any]], workers: int = 4) -> Iterator[Any]:
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[Any]] = deque()
        for make in makers:
            waiting.append(pool.submit(make))
            if len(waiting) > workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _checkpoint(
    task: Task, optimiser: torch.optim.Optimizer, session: Session, key: str, notes: Any
) -> None:
    moments = optimiser.state_dict()["state"]
    tensors = {
        f"{i}/{name}": value for i, state in moments.items() for name, value in state.items()
    }
    session.keep(f"{key}.epoch", tensors | task.state_dict(), notes)


def _resume(
    task: Task, optimiser: torch.optim.Optimizer, session: Session, key: str
) -> tuple[int, list[Point]]:
    kept = session.kept(f"{key}.epoch")
    if kept is None:
        return 0, []
    tensors, notes = kept
    moments: dict[int, dict[str, Tensor]] = {}
    for name in [name for name in tensors if "/" in name]:
        place, _, what = name.partition("/")
        moments.setdefault(int(place), {})[what] = tensors.pop(name)
    task.load_state_dict(tensors)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    return notes["epoch"], notes["points"]
