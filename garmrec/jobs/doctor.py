"""Find out whether garmrec can train on each device of this machine."""

import time
from dataclasses import dataclass

import torch

from garmrec import devices, presets
from garmrec.catalog import builder
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.drawn import wardrobe
from garmrec.errors import GarmrecError
from garmrec.jobs import worker
from garmrec.progress import Progress, silent
from garmrec.recommender import trained
from garmrec.training import pipeline
from garmrec.training.session import Session
from garmrec.workspace import atomic

#: Every part of the model, for one epoch, with no download.
_TINY = {"epochs": 1, "backbone": "none", "fhn.bits": 32, "fhn.hidden": 8, "blend.folds": 1}


@dataclass(frozen=True)
class Finding:
    """How one device did."""

    device: str
    name: str
    free_bytes: int
    #: Whether `--device auto` takes it.
    auto: bool
    #: Why it cannot be used, or why its trial failed; empty if it trained and answered.
    problem: str = ""
    #: Whether it passed for usable, so that a training was tried, and how long that took.
    tried: bool = False
    seconds: float = 0.0


def examine(progress: Progress = silent) -> list[Finding]:
    """Train a tiny model and ask it for outfits, on each device that can be used.

    The garments are drawn for the purpose. No catalog or run is stored.
    """
    found = devices.listed(here=True)
    first = next(device for device in found if not device.problem)
    findings = []
    with atomic.scratch() as folder:
        draft = wardrobe.draw(counts=(12, 8, 4), outfits=80)
        catalog = Catalog(builder.build(draft, folder, layout="drawn", token="doctor"))
        for number, device in enumerate(found):
            progress(f"Trying {device.id}", number, len(found))
            began = time.monotonic()
            session = Session(torch.device(device.id), folder / f"stages-{number}")
            findings.append(
                Finding(
                    device=device.id,
                    name=device.name,
                    free_bytes=device.free_bytes,
                    auto=device is first,
                    problem=device.problem or _trial(catalog, session),
                    tried=not device.problem,
                    seconds=round(time.monotonic() - began, 1),
                )
            )
    return findings


def _trial(catalog: Catalog, session: Session) -> str:
    """What went wrong, if anything."""
    try:
        if session.device.type == "cuda":
            torch.cuda.set_device(session.device)
        model = pipeline.train(catalog, presets.preset("quick").changed(_TINY), session)
        top = catalog.ids[catalog.rows("top")[0]]
        if not trained.of_model(catalog, model).as_method().recommend(top).outfits:
            raise GarmrecError("The model gave no outfits.")
    except Exception as error:  # one device's failure must not keep the others from their trial
        return worker.cause(error) or f"{type(error).__name__}: {error}"
    return ""
