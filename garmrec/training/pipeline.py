"""Train a model stage by stage. A stage whose inputs are unchanged is taken from the shelf."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch

from garmrec.arrays import few
from garmrec.catalog.catalog import Catalog
from garmrec.errors import DivergedError, GarmrecError
from garmrec.models.model import Model
from garmrec.settings import Settings
from garmrec.slots import SLOTS
from garmrec.store import atomic, formats
from garmrec.training import autoencoder, fhn, history, memory, mf
from garmrec.training.data import BOTTOM, TOP, USER, TrainingData
from garmrec.training.session import Point, Session

PHOTOS, UNTIDY = "Looking at photos", "Looking at untidy copies of the tops"
PARTS: tuple[str, ...] = ("projection", "fhn", "autoencoder", "mf", "cloth", "memory", "history")


def _project(data: TrainingData, session: Session, key: str) -> list[Point]:
    rows = np.setdiff1d(data.train[:, :USER], [-1])
    projection = data.model.projection.cpu()
    for slot, name in enumerate(SLOTS):
        own = rows[data.catalog.slots[rows] == slot]
        own = own if len(own) else data.catalog.rows(name)  # shoes that no outfit has
        if len(own):
            projection.fit(slot, torch.from_numpy(data.reader.features(few(own, 6000))))
    return []


def _match_cloth(data: TrainingData, session: Session, key: str) -> list[Point]:
    tops, bottoms = few(np.unique(data.used[:, [TOP, BOTTOM]], axis=0), 4000).T
    raw = [data.reader.features(tops), data.reader.features(bottoms)]
    groups = data.catalog.classes["group"][tops]
    data.model.cloth.cpu().fit(*map(torch.from_numpy, (*raw, groups)))
    return []


_TRAINERS: dict[str, Callable[[TrainingData, Session, str], list[Point]]] = {
    "projection": _project,
    "fhn": fhn.train,
    "autoencoder": autoencoder.train,
    "mf": mf.train,
    "cloth": _match_cloth,
    "memory": memory.train,
    "history": history.train,
}


def train(
    catalog: Catalog,
    settings: Settings,
    session: Session,
    *,
    parts: Collection[str] = PARTS,
    given: Model | None = None,
) -> Model:
    """Train these parts, and take the others from `given`, if there is such a model."""
    with prepared(catalog, settings, session, parts=parts, given=given) as data:
        return data.model


@contextmanager
def prepared(
    catalog: Catalog,
    settings: Settings,
    session: Session,
    *,
    parts: Collection[str],
    given: Model | None = None,
) -> Iterator[TrainingData]:
    """The training data, with these parts of its model trained."""
    with atomic.scratch() as scratch:
        data = TrainingData(catalog, settings, session.device, scratch)
        _check(data)
        model = data.model.to(session.device)
        possible: tuple[str, ...] = PARTS[:-1] if data.facts.has_photos else ("mf", "history")
        possible = tuple(part for part in possible if part != "mf" or data.facts.users)
        _look_at_photos(data, session, [part for part in possible if part in parts])
        keys: dict[str, str] = {}
        for part in possible:
            if part in parts and (part != "memory" or session.rank == 0):
                keys[part] = _key(part, data, keys)
                _stage(part, data, session, keys[part])
            elif given is not None and part in given:
                model.restore(part, given.stored(part))
            model.to(session.device)
        yield data


def _stage(part: str, data: TrainingData, session: Session, key: str) -> None:
    kept = session.kept(key)
    if kept is None:
        torch.manual_seed(data.settings.seed)
        data.model.add(part, for_training=True).to(session.device)
        points = _TRAINERS[part](data, session, key)
        kept = data.model.stored(part), points
        if not all(value.isfinite().all() for value in kept[0].values()):
            raise DivergedError(f"The {part} weights grew out of range. Lower the learning rate.")
        session.keep(key, *kept)
    data.model.restore(part, kept[0])
    session.watcher.curves(part, kept[1])


def _key(part: str, data: TrainingData, earlier: dict[str, str]) -> str:
    """A digest of everything that a stage's result depends on."""
    everything = data.settings.model_dump()
    facts = [data.facts.fingerprint, data.facts.preprocessing, everything["backbone"]]
    if part == "projection":
        return f"{part}-{formats.digest(facts)}"
    shared = [everything[name] for name in ("seed", "fit_valid", "untidy_views")]
    upstream = [
        earlier.get(name)
        for name in {"memory": ("fhn", "autoencoder"), "history": ("mf",)}.get(part, ())
    ]
    return f"{part}-{formats.digest(facts, shared, everything.get(part), upstream)}"


def _check(data: TrainingData) -> None:
    catalog, settings = data.catalog, data.settings.fhn
    if not data.facts.has_photos and not data.facts.users:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has neither photos nor users to learn from."
        )
    if data.facts.text_width and catalog.text_vectors is None and not catalog.items["text"].any():
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no item text. Set fhn.modality=image."
        )
    if settings.terms == "taste" and not data.facts.users:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no users, so taste alone cannot be trained."
        )


def _look_at_photos(data: TrainingData, session: Session, parts: list[str]) -> None:
    """Announce the plan, and compute missing features, each process a share of them."""
    if not data.facts.has_photos:
        return
    reader, settings, outfits = data.reader, data.settings, len(data.used)
    wanted = {PHOTOS: np.arange(len(data.catalog.items)), UNTIDY: data.untidy}
    # Seconds on two cores. Only their proportions matter: the time left is scaled as it goes.
    photo = 0.004 if settings.backbone == "none" else 0.013
    paper, tuned = settings.autoencoder.architecture == "paper", settings.fhn.finetune != "no"
    costs = {
        "fhn": (fhn.FHNTask.label, outfits * settings.fhn.epochs * (0.05 if tuned else 1e-4)),
        "autoencoder": (
            autoencoder.AutoencoderTask.label,
            min(outfits, 8192) * settings.autoencoder.epochs * (4e-3 if paper else 5e-4),
        ),
        "mf": (mf.MFTask.label, outfits * settings.mf.epochs * 2e-5),
        "memory": (memory.LABEL, outfits * settings.memory.epochs * (5e-3 if paper else 1e-4)),
    }
    missing = {
        label: len(reader.missing(rows, untidy=label == UNTIDY)) for label, rows in wanted.items()
    }
    plan = {PHOTOS: missing[PHOTOS] * photo, UNTIDY: missing[UNTIDY] * photo * 2}
    session.watcher.plan(plan | dict(costs[part] for part in parts if part in costs))
    for label, rows in wanted.items():
        told = partial(
            lambda stage, _, done, total: session.watcher.progress(stage, done, total), label
        )
        reader.prepare(rows[session.rank :: session.world], untidy=label == UNTIDY, progress=told)
        session.together()
