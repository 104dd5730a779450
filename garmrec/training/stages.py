"""A stage is the training of one part. It is kept under a key of all that it depends on."""

import torch

from garmrec.errors import DivergedError
from garmrec.parts import Part, resolve
from garmrec.settings import GeneralSettings
from garmrec.training import code_version
from garmrec.training.data import TrainingData
from garmrec.training.session import Session
from garmrec.workspace import formats


def fit_function(part: Part, data: TrainingData) -> str:
    """The function that trains the part on this data; empty if the part is left out."""
    return part.fit_for(has_photos=data.metadata.has_photos, has_users=bool(data.metadata.users))


def key(part: Part, data: TrainingData, earlier: dict[str, str]) -> str:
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


def run(part: Part, data: TrainingData, session: Session, key: str) -> None:
    """Give the model this part: as it was kept under the key, or else newly trained.

    Either way it has the precision in which it is stored, so a resumed run equals an unbroken one.
    """
    model = data.model.to(session.device)
    if kept := session.kept(key):
        weights, points = kept
    else:
        torch.manual_seed(data.settings.seed)
        model.add(part.name, for_training=True).to(session.device)
        points = resolve(fit_function(part, data))(data, session, key) or []
        weights = model.stored(part.name)
        if not all(value.isfinite().all() for value in weights.values()):
            raise DivergedError(
                f"The {part.name} weights grew out of range. Lower the learning rate."
            )
        session.keep(key, weights, points)
    model.restore(part.name, weights)
    model.to(session.device)
    session.callback.curves(part.name, points)
