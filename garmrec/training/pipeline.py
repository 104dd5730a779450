"""Train a model stage by stage. A stage whose inputs are unchanged is taken from the shelf."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from garmrec.catalog import splits
from garmrec.catalog.catalog import Catalog
from garmrec.encoding.item_reader import LABELS
from garmrec.errors import DivergedError, GarmrecError
from garmrec.models.model import Model
from garmrec.settings import Settings
from garmrec.store import atomic, formats
from garmrec.training import autoencoder, blend, closed_form, fhn, history, memory, mf
from garmrec.training.data import LEAST_OUTFITS, TrainingData
from garmrec.training.session import Point, Session, Watcher

#: In the order in which they are trained.
PARTS: tuple[str, ...] = (
    "projection",
    "fhn",
    "autoencoder",
    "mf",
    "cloth",
    "groups",
    "blend",
    "memory",
    "history",
)
#: The parts whose signals the blend weighs.
_WEIGHED = ("fhn", "cloth", "groups")
_FOLDS = 5


class _FoldWatcher(Watcher):
    """Reports the training of one fold as a share of the blend's."""

    def __init__(self, outer: Watcher, fold: int, folds: int) -> None:
        self.outer, self.fold, self.folds = outer, fold, folds

    def progress(self, stage: str, done: float, total: float) -> None:
        self.outer.progress(blend.LABEL, self.fold + done / total, self.folds)


def _blend(data: TrainingData, session: Session, key: str) -> list[Point]:
    blend.fit(data.model.blend.cpu(), _folds(data, session, key))
    return []


def _folds(data: TrainingData, session: Session, key: str) -> Iterator[tuple[Catalog, Model]]:
    """The weighed parts, trained again without a fifth of the run's own outfits at a time."""
    catalog, count = data.catalog, data.settings.blend.folds
    own = catalog.split("train", "valid") if data.settings.fit_valid else catalog.split("train")
    settings = data.settings.changed({"fit_valid": False})
    folds = (splits.fold(Catalog(catalog.manifest, outfits=own), n, _FOLDS) for n in range(_FOLDS))
    usable = (f for f in folds if len(f.split("train")) >= LEAST_OUTFITS and len(f.split("valid")))
    for number, fold in enumerate(islice(usable, count)):
        quiet = replace(session, watcher=_FoldWatcher(session.watcher, number, count))
        with atomic.scratch() as scratch:
            inner = TrainingData(fold, settings, session.device, scratch, data.reader.backbone)
            inner.model.restore("projection", data.model.stored("projection"))
            for part in _WEIGHED:
                inner.model.to(session.device)
                _stage(part, inner, quiet, f"{key}-{number}-{part}")
        yield fold, inner.model.to(session.device)


_TRAINERS: dict[str, Callable[[TrainingData, Session, str], list[Point]]] = {
    "projection": closed_form.projection,
    "fhn": fhn.train,
    "autoencoder": autoencoder.train,
    "mf": mf.train,
    "cloth": closed_form.cloth,
    "groups": closed_form.groups,
    "blend": _blend,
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
        data = TrainingData(
            catalog, settings, session.device, scratch, given.backbone if given else None
        )
        _check(data)
        model = data.model.to(session.device)
        possible: tuple[str, ...] = PARTS[:-1] if data.facts.has_photos else ("mf", "history")
        possible = tuple(part for part in possible if part != "mf" or data.facts.users)
        if given is not None:
            _check_given(given, data)
            parts = [part for part in possible if part in parts or part not in given]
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
    catalog = data.catalog
    facts = [catalog.fingerprint, catalog.manifest.files, data.facts.preprocessing]
    facts += [data.reader.backbone.cache_key, everything["mirror"]]
    if part == "projection":
        return f"{part}-{formats.digest(facts)}"
    shared = [everything[name] for name in ("seed", "fit_valid", "untidy_views")]
    needs = {"blend": _WEIGHED, "memory": ("fhn", "autoencoder"), "history": ("mf",)}
    upstream = [earlier.get(name) for name in needs.get(part, ())]
    return f"{part}-{formats.digest(facts, shared, everything.get(part), upstream)}"


def _check_given(given: Model, data: TrainingData) -> None:
    """Parts that are taken over name items and users by their places in these lists."""
    if any(
        getattr(given.facts, name) != getattr(data.facts, name)
        for name in ("users", "tops", "bottoms")
    ):
        raise GarmrecError(
            "The catalog has changed since the active model was trained. Train all the models."
        )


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
    views = reader.views(np.arange(len(data.catalog.items)))
    views["untidy"] = data.untidy
    # Seconds on two cores. Only their proportions matter: the time left is scaled as it goes.
    photo = 0.004 if settings.backbone == "none" else 0.013
    paper, tuned = settings.autoencoder.architecture == "paper", settings.fhn.finetune != "no"
    codes = outfits * settings.fhn.epochs * (0.05 if tuned else 1e-4)
    costs = {
        "fhn": (fhn.FHNTask.label, codes),
        "autoencoder": (
            autoencoder.AutoencoderTask.label,
            min(outfits, 8192) * settings.autoencoder.epochs * (4e-3 if paper else 5e-4),
        ),
        "mf": (mf.MFTask.label, outfits * settings.mf.epochs * 2e-5),
        "blend": (blend.LABEL, codes * settings.blend.folds),
        "memory": (memory.LABEL, outfits * settings.memory.epochs * (5e-3 if paper else 1e-4)),
    }
    each = {"plain": photo, "mirrored": photo, "untidy": 2 * photo}
    plan = {
        LABELS[view]: len(reader.missing(rows, view)) * each[view] for view, rows in views.items()
    }
    session.watcher.plan(plan | dict(costs[part] for part in parts if part in costs))
    for view, rows in views.items():
        reader.prepare_view(rows[session.rank :: session.world], view, session.watcher.progress)
        session.together()
