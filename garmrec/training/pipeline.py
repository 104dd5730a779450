"""Train a model part by part, in the order in which the parts are declared."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.model.item_reader import LABELS
from garmrec.model.model import Model
from garmrec.parts import PARTS, Part, resolve, with_dependants, with_needs
from garmrec.settings import Settings
from garmrec.training import stages
from garmrec.training.data import TrainingData
from garmrec.training.session import Session
from garmrec.workspace import atomic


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
        possible = [part for part in PARTS.values() if stages.fit_function(part, data)]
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
                keys[part.name] = stages.key(part, data, keys)
                with session.turn(keys[part.name]):
                    stages.run(part, data, session, keys[part.name])
            elif given is not None and part.name in given:
                data.model.restore(part.name, given.stored(part.name))
        data.model.to(session.device)
        yield data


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
