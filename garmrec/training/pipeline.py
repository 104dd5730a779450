"""Train a model part by part, in the order in which the parts are declared.

A stage is the training of one part. It is kept under a key of all that it depends on.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import torch

from garmrec.catalog.catalog import Catalog
from garmrec.declaration import Part, resolve
from garmrec.errors import DivergedError, GarmrecError
from garmrec.model.item_reader import LABELS
from garmrec.model.model import Model
from garmrec.parts import PARTS, with_dependants, with_needs
from garmrec.settings import GeneralSettings, Settings
from garmrec.training import code_version
from garmrec.training.data import TrainingData
from garmrec.training.session import Session
from garmrec.workspace import atomic, formats


def train(
    catalog: Catalog,
    settings: Settings,
    session: Session,
    *,
    parts: Collection[str] = PARTS,
    given: Model | None = None,
) -> Model:
    """Train a model.

    Args:
        catalog: The data. Its test split is never read.
        settings: The settings of all parts.
        session: The device, the folder of finished stages, and the callback.
        parts: The names of the parts to train. The parts that they need are trained too.
        given: A model of the same data, from which the other parts are copied instead. A part that
            it lacks is trained, and so is one that needs a newly trained part.
    """
    with prepared(catalog, settings, session, parts=parts, given=given) as data:
        return data.model


@contextmanager
def prepared(
    catalog: Catalog,
    settings: Settings,
    session: Session,
    *,
    parts: Collection[str] = PARTS,
    given: Model | None = None,
) -> Iterator[TrainingData]:
    """As `train`, but yields the training data with its model, for training something more."""
    with atomic.scratch() as scratch:
        backbone = given.backbone if given is not None else None
        data = TrainingData(catalog, settings, session.device, scratch, backbone)
        possible = [part for part in PARTS.values() if _fit_function(part, data)]
        if not possible:
            raise GarmrecError(
                f"The catalog {catalog.name!r} has neither photos nor users to learn from."
            )
        if given is None:
            wanted = with_needs(parts)
        else:
            _check_given(given, data)
            wanted = with_dependants([*parts, *(p.name for p in possible if p.name not in given)])
        _get_ready(data, session, [part for part in possible if part.name in wanted])
        keys: dict[str, str] = {}
        for part in possible:
            if part.name in wanted and (session.rank == 0 or not part.first_process_only):
                keys[part.name] = _stage_key(part, data, keys)
                with session.turn(keys[part.name]):
                    run_stage(part, data, session, keys[part.name])
            elif given is not None and part.name in given:
                data.model.restore(part.name, given.stored(part.name))
        data.model.to(session.device)
        yield data


def run_stage(part: Part, data: TrainingData, session: Session, key: str) -> None:
    """Give the model this part: as it was kept under the key, or else newly trained.

    Either way it has the precision in which it is stored, so a resumed run equals an unbroken one.
    """
    model = data.model.to(session.device)
    if kept := session.kept(key):
        weights, points = kept
    else:
        torch.manual_seed(data.settings.seed)
        model.add(part.name, for_training=True).to(session.device)
        points = resolve(_fit_function(part, data))(data, session, key) or []
        weights = model.stored(part.name)
        if not all(value.isfinite().all() for value in weights.values()):
            raise DivergedError(
                f"The {part.name} weights grew out of range. Lower the learning rate."
            )
        session.keep(key, weights, points)
    model.restore(part.name, weights)
    model.to(session.device)
    session.callback.curves(part.name, points)


def _fit_function(part: Part, data: TrainingData) -> str:
    """The function that trains the part on this data; empty if the part is left out."""
    return part.fit_for(has_photos=data.metadata.has_photos, has_users=bool(data.metadata.users))


def _stage_key(part: Part, data: TrainingData, earlier: dict[str, str]) -> str:
    """A digest of the code, the data, the settings, and the keys of the parts that it needs."""
    settings, catalog = data.settings.model_dump(), data.catalog
    general = {n: settings[n] for n in GeneralSettings.model_fields if n not in part.ignores}
    digest = formats.digest(
        code_version.DIGEST,
        [catalog.fingerprint, catalog.manifest.files, data.reader.backbone.cache_key],
        general,
        settings.get(part.name),
        [earlier.get(name) for name in part.needs],
    )
    return f"{part.name}-{digest}"


def _check_given(given: Model, data: TrainingData) -> None:
    """Parts that are taken over name items and users by their places in these lists."""
    if any(
        getattr(given.metadata, name) != getattr(data.metadata, name)
        for name in ("users", "tops", "bottoms")
    ):
        raise GarmrecError(
            "The catalog has changed since the model on show was trained. Train all the models."
        )


def _get_ready(data: TrainingData, session: Session, parts: list[Part]) -> None:
    """Check the parts, announce the plan, and compute missing features, each process a share."""
    reader, views = data.reader, data.views()
    # Seconds on two cores. Only their proportions matter: the time left is scaled as it goes.
    plan = {}
    for view, rows in views.items():
        passes = 1 if view == "mirrored" else 2  # the others go through the finder first
        per_photo = 0.004 + passes * reader.backbone.seconds_per_photo
        plan[LABELS[view]] = len(reader.missing(rows, view)) * per_photo
    for part in parts:
        if part.check:
            resolve(part.check)(data)
        if part.plan:
            plan |= resolve(part.plan)(data)
    session.callback.plan(plan)
    for view, rows in views.items():
        own = rows[session.rank :: session.world]
        with session.turn(f"features-{reader.backbone.cache_key}"):
            reader.prepare_view(own, view, session.callback.progress)
        session.together()
