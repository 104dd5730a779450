"""Load the first page's model while the browser starts, and later what uploads need."""

import importlib
import os
import threading
import time
from contextlib import suppress

from garmrec.errors import GarmrecError
from garmrec.workspace import runs
lazy from garmrec.model.item_reader import LABELS
lazy from garmrec.recommender import opening
lazy from garmrec.vision import dinov2

_started, _imported, _loaded = threading.Event(), threading.Event(), threading.Event()
#: The first page and its first clicks come before what uploads need.
_SECONDS_FOR_FIRST_CLICKS = 8


def start() -> None:
    """Begin, in the background."""
    # Each visitor's thread has its own torch threads, which must not spin while they wait.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    _started.set()
    threading.Thread(target=_load, daemon=True).start()


def is_going() -> bool:
    """Whether the first page's model is still on its way."""
    return _started.is_set() and not _loaded.is_set()


def wait(*, model: bool) -> None:
    """Return once the libraries are there and, if asked for, the model too."""
    if _started.is_set():
        (_loaded if model else _imported).wait()


def _load() -> None:
    try:
        importlib.import_module("garmrec.ui.recommend")
        _imported.set()
        with suppress(GarmrecError):
            opening.shared(runs.on_show()[0], progress=_refuse_photos).prepare()
    finally:
        _imported.set()
        _loaded.set()
    time.sleep(_SECONDS_FOR_FIRST_CLICKS)
    if dinov2.is_downloaded():
        dinov2.frozen()


def _refuse_photos(label: str, done: float, total: float) -> None:
    """Looking at a catalog's photos can take minutes. The page does that, with a progress bar."""
    if label in LABELS.values() and done < total:
        raise GarmrecError("The photos are left to the page.")
